// Folding a batch norm into a convolution. At detection a norm is y = scale * x + shift for each
// channel.
#pragma once

#include "model/maths/shared.h"

#include <stddef.h>

// One norm and one convolution. Each size_t is a parameter's offset in the flat buffer.
typedef struct {
    size_t gain, shift, mean, variance;
    float epsilon;
    bool norm_is_after; // otherwise it comes before a 1 x 1 convolution
    size_t weight, bias;
    int out, in, row_stride;
} FoldStep;

typedef struct {
    float scale, shift;
} NormMap;

SHARED NormMap norm_map(const FoldStep *step, const float *values, int channel)
{
    NormMap map;
    map.scale =
        values[step->gain + channel] / sqrtf(values[step->variance + channel] + step->epsilon);
    map.shift = values[step->shift + channel] - map.scale * values[step->mean + channel];
    return map;
}
