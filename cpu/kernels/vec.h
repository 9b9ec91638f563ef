// The widest vector of floats that this build has, and activations to and from it.
// Every channel count is a multiple of LANES, so no kernel has a tail to handle.
#pragma once

#include "cpu/task.h"

#include <string.h>

#ifdef __SSE__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

typedef float Vec __attribute__((vector_size(LANES * 4)));
typedef int32_t Mask __attribute__((vector_size(LANES * 4)));

// Inlined always, so that constant arguments leave no branch in the loop.
#define INLINE static inline __attribute__((always_inline))

INLINE Vec splat(float value)
{
    return value - (Vec){0};
}

INLINE Vec load_floats(const float *from)
{
    Vec vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE void store_floats(float *to, Vec vector)
{
    memcpy(to, &vector, sizeof vector);
}

INLINE void add_floats(float *to, Vec vector)
{
    store_floats(to, load_floats(to) + vector);
}

// a > b ? yes : no, in each lane.
INLINE Vec where_greater(Vec a, Vec b, Vec yes, Vec no)
{
#if LANES == 16
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), no, yes);
#else
    const Mask greater = a > b;
    return (Vec)((greater & (Mask)yes) | (~greater & (Mask)no));
#endif
}

// These two give b where either is NaN: a NaN passed as b survives.
INLINE Vec maximum(Vec a, Vec b)
{
#if LANES == 16
    return _mm512_max_ps(a, b);
#elif LANES == 8
    return _mm256_max_ps(a, b);
#else
    return where_greater(a, b, a, b);
#endif
}

INLINE Vec minimum(Vec a, Vec b)
{
#if LANES == 16
    return _mm512_min_ps(a, b);
#elif LANES == 8
    return _mm256_min_ps(a, b);
#else
    return where_greater(b, a, a, b);
#endif
}

// Adding this leaves a small number's nearest whole number in the low bits.
#define ROUNDER 0x1.8p23F

INLINE Vec nearest(Vec x)
{
#if LANES == 16
    return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    return x + ROUNDER - ROUNDER;
#endif
}

INLINE Vec load_bytes(const uint8_t *from)
{
#if LANES == 16
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from)));
#elif LANES == 8
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from)));
#else
    return (Vec){from[0], from[1], from[2], from[3]};
#endif
}

INLINE void store_low_bytes(void *to, Mask whole)
{
#if LANES == 8
    const __m256i low = (__m256i)(whole & UINT8_MAX);
    const __m128i words =
        _mm_packs_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    _mm_storel_epi64(to, _mm_packus_epi16(words, words));
#else
    typedef uint8_t Bytes __attribute__((vector_size(LANES)));
    const Bytes bytes = __builtin_convertvector(whole, Bytes);
    memcpy(to, &bytes, sizeof bytes);
#endif
}

INLINE void store_bytes(uint8_t *to, Vec vector)
{
    store_low_bytes(to, (Mask)(minimum(maximum(vector, splat(0)), splat(UINT8_MAX)) + ROUNDER));
}

#if defined(KERNELS_BYTES)
#define KERNELS_TYPE TYPE_Q8
typedef uint8_t Element;
#define load load_bytes
#define store store_bytes
#elif defined(KERNELS_BF16)
#define KERNELS_TYPE TYPE_BF16
typedef uint16_t Element;

INLINE Vec load(const Element *from)
{
    return (Vec)_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from)),
                                  16);
}

INLINE void store(Element *to, Vec vector)
{
    _mm256_storeu_si256((void *)to, (__m256i)_mm512_cvtneps_pbh(vector));
}
#else
#define KERNELS_TYPE TYPE_F32
typedef float Element;
#define load load_floats
#define store store_floats
#endif

INLINE float lane_sum(Vec vector)
{
#if LANES == 16
    return _mm512_reduce_add_ps(vector);
#else
    float sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += vector[i];
    return sum;
#endif
}

INLINE float lane_maximum(Vec vector)
{
#if LANES == 16
    return _mm512_reduce_max_ps(vector);
#else
    float peak = vector[0];
    for (int lane = 1; lane < LANES; lane++)
        peak = larger(peak, vector[lane]);
    return peak;
#endif
}

// 2^x, as exact as the activations are. It stops at 2^-80, clear of slow subnormal numbers.
INLINE Vec exp2_vec(Vec x)
{
    x = minimum(splat(80), maximum(splat(-80), x));
    const Vec whole = nearest(x), f = x - whole;
#ifdef KERNELS_BF16
    const Vec power = 0.99992807F + f * (0.69326099F + f * (0.24261112F + f * 0.055171671F));
#else
    const Vec high = 0.055503324F + f * (0.0096184374F + f * (0.0013398874F + f * 0.00015353362F));
    const Vec power = 1 + f * (0.69314718F + f * (0.24022648F + f * high));
#endif
#if LANES == 16
    return _mm512_scalef_ps(power, whole);
#else
    typedef uint32_t Bits __attribute__((vector_size(LANES * 4)));
    return power * (Vec)(((Bits)(x + ROUNDER) << 23) + (127U << 23));
#endif
}

#define LOG2_E 1.44269504F

INLINE Vec sigmoid_vec(Vec x)
{
    const Vec denominator = 1 + exp2_vec(x * -LOG2_E);
#ifdef KERNELS_BF16
    return _mm512_rcp14_ps(denominator);
#else
    return 1 / denominator;
#endif
}

INLINE Vec activate(Activation activation, Vec x)
{
    if (activation == ACTIVATION_NONE)
        return x;
    return activation == ACTIVATION_RELU ? maximum(splat(0), x) : x * sigmoid_vec(x);
}

// dy * activation'(x)
INLINE Vec activation_gradient(Activation activation, Vec x, Vec dy)
{
    if (activation == ACTIVATION_NONE)
        return dy;
    if (activation == ACTIVATION_RELU)
        return where_greater(x, splat(0), dy, splat(0));
    const Vec s = sigmoid_vec(x);
    return dy * s * (1 + x - x * s);
}

// Calls an INLINE function with the task and its activation as a constant.
#define WITH_ACTIVATION(function, task)                                                            \
    ((task)->node->activation == ACTIVATION_NONE   ? function(task, ACTIVATION_NONE)               \
     : (task)->node->activation == ACTIVATION_RELU ? function(task, ACTIVATION_RELU)               \
                                                   : function(task, ACTIVATION_SILU))

// A kernel's result: out[0] and its addend.
typedef struct {
    Element *to;
    const Element *addend;
} Result;

INLINE Result result_of(const Task *task)
{
    return (Result){task->out[0], task->in[IN_ADDEND]};
}

INLINE void put(Result result, size_t at, Vec value)
{
    store(result.to + at, result.addend ? value + load(result.addend + at) : value);
}

// Sums over pixels keep this many in registers before they touch the totals in memory.
enum { PIXEL_GROUP = 8 };

// The sum over the team of the float at `index` in each thread's scratch.
INLINE float team_sum(const Task *task, size_t index)
{
    float sum = 0;
    for (int thread = 0; thread < omp_get_num_threads(); thread++)
        sum += thread_scratch(task, thread)[index];
    return sum;
}
