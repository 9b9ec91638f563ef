// The search for a photo's scale, as ONNX nodes.
#pragma once

#include "model/onnx/pass.h"

// A plainer form of model/detect/search.h: it makes the same sweeps, with no tiles, and keeps the
// best pass alone.
OnnxFruit onnx_add_search(Onnx *onnx, const Model *model, const char *photo, double threshold);
