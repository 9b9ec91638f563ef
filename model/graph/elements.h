// Reading and writing one element of any tensor type on the host.
#pragma once

#include "model/graph/tensor.h"

// The nearest value that a 16-bit float type holds; other types leave `value` as it is.
double element_round(TensorType type, double value);

void element_set(TensorType type, void *elements, size_t index, double value);
double element_get(TensorType type, const void *elements, size_t index);
