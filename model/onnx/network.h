// The pass from a folded graph to ONNX nodes.
#pragma once

#include "formats/onnx.h"
#include "model/contents.h"

// `pictures` is float [batch, 3, height, width]: red, green and blue from 0 to `white`, with sides
// that are multiples of SIDE_MULTIPLE. Returns OP_DECODE's rows, as [batch, candidates, 4 +
// classes].
const char *onnx_add_network(Onnx *onnx, const Model *model, const char *pictures, float white);
