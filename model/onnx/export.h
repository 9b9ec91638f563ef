// Writes a model as an ONNX file. docs/formats.md describes its inputs and outputs.
#pragma once

#include "model/model.h"

typedef struct {
    // The bare network, for pictures of one size. Otherwise the file takes any photo: it scales,
    // pads, detects and keeps one box a fruit.
    bool raw;
    // A raw file's input, where 0 is the model's. Otherwise the photo's longer side is scaled to
    // `width`, and with 0 the file finds each photo's scale.
    int width, height;
    double threshold; // the lowest score that comes out
} OnnxOptions;

bool model_export_onnx(const Model *model, OnnxOptions options, const char *path, Error *error);
