// One pass of a photo through the network, as ONNX nodes.
#pragma once

#include "formats/onnx.h"
#include "model/model.h"

// Best first.
typedef struct {
    const char *boxes, *scores, *classes;
    const char *areas; // in the network's pixels; only from onnx_add_pass()
} OnnxFruit;

// As int64 [1].
const char *onnx_longer_side(Onnx *onnx, const char *photo);

// `size` is int64 [1].
OnnxFruit onnx_add_pass(Onnx *onnx, const Model *model, const char *photo, const char *size,
                        double threshold);
