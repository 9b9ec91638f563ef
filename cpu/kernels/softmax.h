// Softmax over a row of floats.
#pragma once

#include "cpu/kernels/vec.h"

// In place, of `count` logits times `scale`. The row has room up to the next multiple of
// CHANNEL_BLOCK, which ends as zeros. The result is left to be multiplied by the returned factor.
INLINE float softmax_unscaled(float *row, int count, float scale)
{
    const int padded = pad_channels(count);
    for (int i = count; i < padded; i++)
        row[i] = -INFINITY;
    Vec peaks = load_floats(row);
    for (int i = LANES; i < padded; i += LANES)
        peaks = maximum(peaks, load_floats(row + i));
    const float peak = lane_maximum(peaks);
    Vec total = {0};
    for (int i = 0; i < padded; i += LANES) {
        const Vec weight = exp2_vec((load_floats(row + i) - peak) * (scale * LOG2_E));
        store_floats(row + i, weight);
        total += weight;
    }
    for (int i = count; i < padded; i++)
        row[i] = 0;
    return 1 / lane_sum(total);
}
