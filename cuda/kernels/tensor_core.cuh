// A warp's matrix instruction: sums[16][8] += a[16][16] * b[16][8].
//
// Thread 4g + t holds, two elements to a word:
//   a    rows g, g + 8 at columns 2t and 2t + 1; then the same rows eight columns on
//   b    column g at rows 2t and 2t + 1; then eight rows on
//   sums row g at columns 2t and 2t + 1; then row g + 8
#pragma once

#include "cuda/kernels/common.cuh"

#define SUMS "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])

DEVICE void tensor_core(__nv_bfloat16, float sums[4], const unsigned a[4], const unsigned b[2])
{
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : SUMS
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
    __trap(); // Turing has no bf16, and is never opened with it
#endif
}

// In two halves, which Turing has too.
DEVICE void tensor_core(__half, float sums[4], const unsigned a[4], const unsigned b[2])
{
#pragma unroll
    for (int part = 0; part < 2; part++)
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : SUMS
                     : "r"(a[2 * part]), "r"(a[2 * part + 1]), "r"(b[part]));
}

#undef SUMS
