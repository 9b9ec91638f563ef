// What a convolution of bytes needs beyond oneDNN's plain product of u8 and s8.
#pragma once

#include "cpu/task.h"

// oneDNN then computes, for each channel:
//   y = after_scale * activation(scale * the sum of products + bias) + after_shift + addend
typedef struct {
    int8_t *weight; // in the flat buffer's order
    float *scales, *bias;
    Activation activation; // none where the clamp to a byte does its work
    float after_scale, after_shift;
} Quantised;

// Rounds the task's weights as node.h says, and folds the levels of x and y into the rest.
Quantised quantised_new(const Task *task);
void quantised_clear(Quantised *quantised);

// oneDNN would pad with the byte 0, which need not mean zero. Where it does not, the convolution
// reads a copy of x that has its padding written out.
bool needs_border(const Task *task);
Tensor bordered_shape(const Task *task);
void copy_with_border(const Task *task, uint8_t *to);
