// Writes a model as an ONNX file. docs/formats.md describes its inputs and outputs.
#pragma once

#include "base/progress.h"
#include "model/model.h"

typedef struct {
    // The bare network, for pictures of one size. Otherwise the file takes any photo and does all
    // that cit-detect does in one look: it scales, pads, detects and keeps one box a fruit.
    bool raw;
    // A raw file's input. Otherwise the photo's longer side is scaled to `width`. 0 is the model's.
    int width, height;
    double threshold; // the lowest score that comes out
} OnnxOptions;

// Notes where the file will not see photos as cit-detect does.
bool model_export_onnx(const Model *model, OnnxOptions options, const char *path,
                       Progress *progress, Error *error);
