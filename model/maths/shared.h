// The headers in this folder hold per-element maths that every back end compiles, as C or as
// device code, so that it is written once.
#pragma once

#include <math.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define SHARED static inline __host__ __device__
#else
#define SHARED static inline
#endif

SHARED float sigmoid(float x)
{
    return 1 / (1 + expf(-x));
}

// Unlike fminf and fmaxf, these are one instruction.
SHARED float smaller(float a, float b)
{
    return a < b ? a : b;
}

SHARED float larger(float a, float b)
{
    return a > b ? a : b;
}
