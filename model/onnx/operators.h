// ONNX operators that take attributes or constant operands, each as one call.
#pragma once

#include "formats/onnx.h"

const char *op_cast(Onnx *onnx, const char *x, OnnxType type);
// A side of 0 stays as it is, and one of -1 takes what is left.
const char *op_reshape(Onnx *onnx, const char *x, Ints shape);
const char *op_transpose(Onnx *onnx, const char *x, Ints order);
const char *op_slice(Onnx *onnx, const char *x, int axis, int start, int end);
const char *op_gather(Onnx *onnx, const char *x, int axis, const char *indices);
// Item `index` along the axis, which goes.
const char *op_pick(Onnx *onnx, const char *x, int axis, int index);
// The parts end at the first NULL.
const char *op_concat_all(Onnx *onnx, int axis, const char *const *parts);
#define op_concat(onnx, axis, ...) op_concat_all(onnx, axis, (const char *[]){__VA_ARGS__, NULL})
