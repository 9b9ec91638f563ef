// Takes the place of the back end's header of this name: mma.m16n8k16, with its operands shared
// out over the warp as the PTX manual draws them.
#pragma once

#include "cuda/kernels/common.cuh"

template <typename T> void tensor_core(T, float sums[4], const unsigned a[4], const unsigned b[2])
{
    T stored[EXCHANGED];
    memcpy(static_cast<void *>(stored), a, 4 * sizeof *a);
    memcpy(static_cast<void *>(stored + 8), b, 2 * sizeof *b);
    float own[EXCHANGED];
    std::copy(stored, stored + EXCHANGED, own);
    const float *all = grid_exchange(own, EXCHANGED, __LINE__);
    const unsigned lane = threadIdx.x % WARP;
    for (unsigned i = 0; i < 4; i++) {
        const unsigned row = lane / 4 + i / 2 * 8, column = lane % 4 * 2 + i % 2;
        for (unsigned k = 0; k < 16; k++) {
            const float *has_a = all + (row % 8 * 4 + k % 8 / 2) * EXCHANGED;
            const float *has_b = all + (column * 4 + k % 8 / 2) * EXCHANGED + 8;
            sums[i] += has_a[k / 8 * 4 + row / 8 * 2 + k % 2] * has_b[k / 8 * 2 + k % 2];
        }
    }
}
