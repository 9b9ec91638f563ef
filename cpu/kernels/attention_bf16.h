// Attention on AVX-512's products of bf16 pairs, which take twice as much at a time as fp32's.
// A library call for each small tile would cost more than it computes.
#pragma once

#include "cpu/kernels/attention.h"

// Queries at a time. With two vectors of sums each, they fill the registers.
enum { PAIR_TILE = 12, KEY_BLOCK = 2 * LANES };

typedef uint32_t __attribute__((may_alias)) Pair;

// sums[row] = the `count` pairs of each of `rows` times `matrix` [count][2 vectors of pairs].
INLINE void multiply_pairs(const Pair *rows, size_t row_step, const Pair *matrix, int count,
                           Vec sums[PAIR_TILE][2])
{
#pragma GCC unroll 12
    for (int row = 0; row < PAIR_TILE; row++)
        sums[row][0] = sums[row][1] = splat(0);
    for (int i = 0; i < count; i++, matrix += 2 * LANES) {
        const __m512bh left = (__m512bh)_mm512_loadu_si512(matrix);
        const __m512bh right = (__m512bh)_mm512_loadu_si512(matrix + LANES);
#pragma GCC unroll 12
        for (int row = 0; row < PAIR_TILE; row++) {
            const __m512bh pair = (__m512bh)_mm512_set1_epi32((int)rows[row * row_step + i]);
            sums[row][0] = _mm512_dpbf16_ps(sums[row][0], left, pair);
            sums[row][1] = _mm512_dpbf16_ps(sums[row][1], right, pair);
        }
    }
}

// k becomes [block of keys][pair of channels][key], and v [pair of keys][channel].
static void pack_keys(const Task *task, HeadView h, int padded, Pair *k, Pair *v)
{
    memset(k, 0, (size_t)padded * HEAD * sizeof(Element));
    memset(v, 0, (size_t)padded * HEAD * sizeof(Element));
    for (int key = 0; key < h.keys; key++) {
        const size_t at = h.first_key + key * h.channels;
        Pair *column = k + key / KEY_BLOCK * KEY_BLOCK * (HEAD / 2) + key % KEY_BLOCK;
        for (int c = 0; c < HEAD; c += 2)
            memcpy(column + c / 2 * KEY_BLOCK, (const Element *)task->in[1] + at + c, sizeof(Pair));
#pragma omp simd
        for (int c = 0; c < HEAD; c++)
            v[key / 2 * HEAD + c] |= (Pair)((const Element *)task->in[2])[at + c] << key % 2 * 16;
    }
}

// A row of scores as the softmax's weights, which are left to be multiplied by the result.
INLINE float weigh_pairs(float *scores, int keys, int padded, Pair *weights)
{
    const Vec lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int i = keys / LANES * LANES; i < padded; i += LANES)
        store_floats(scores + i, where_greater(splat((float)(keys - i)), lanes,
                                               load_floats(scores + i), splat(-INFINITY)));
    Vec peaks = splat(-INFINITY), total = {0};
    for (int i = 0; i < padded; i += KEY_BLOCK)
        peaks = maximum(peaks, maximum(load_floats(scores + i), load_floats(scores + i + LANES)));
    const float scale = ATTENTION_SCALE * LOG2_E, shift = -scale * lane_maximum(peaks);
    for (int i = 0; i < padded; i += KEY_BLOCK) {
        const Vec first = exp2_vec(load_floats(scores + i) * scale + shift);
        const Vec second = exp2_vec(load_floats(scores + i + LANES) * scale + shift);
        total += first + second;
        _mm512_storeu_si512(weights + i / 2, (__m512i)_mm512_cvtne2ps_pbh(second, first));
    }
    return 1 / lane_sum(total);
}

static void attention(const Task *task)
{
#pragma omp parallel for num_threads(task->threads)
    for (int index = 0; index < head_count(task); index++) {
        const HeadView h = head_view(task, index);
        const int padded = (h.keys + KEY_BLOCK - 1) / KEY_BLOCK * KEY_BLOCK;
        float *scores = own_scratch(task);
        Pair *weights = (Pair *)(scores + PAIR_TILE * padded);
        Pair *k = weights + PAIR_TILE * padded / 2, *v = k + padded * HEAD / 2;
        Pair q[PAIR_TILE][HEAD / 2] = {0};
        pack_keys(task, h, padded, k, v);
        for (int first = 0; first < h.queries; first += PAIR_TILE) {
            const int count = MIN(PAIR_TILE, h.queries - first);
            const size_t at = h.first_query + first * h.channels;
            for (int row = 0; row < count; row++)
                memcpy(q[row], (const Element *)task->in[0] + at + row * h.channels, sizeof *q);
            Vec sums[PAIR_TILE][2];
            for (int key = 0; key < padded; key += KEY_BLOCK) {
                multiply_pairs(q[0], HEAD / 2, k + key * HEAD / 2, HEAD / 2, sums);
#pragma GCC unroll 12
                for (int row = 0; row < PAIR_TILE; row++) {
                    store_floats(scores + row * padded + key, sums[row][0]);
                    store_floats(scores + row * padded + key + LANES, sums[row][1]);
                }
            }
            float factors[PAIR_TILE];
            for (int row = 0; row < PAIR_TILE; row++)
                factors[row] =
                    weigh_pairs(scores + row * padded, h.keys, padded, weights + row * padded / 2);
            multiply_pairs(weights, padded / 2, v, (h.keys + 1) / 2, sums);
#pragma GCC unroll 12
            for (int row = 0; row < PAIR_TILE; row++) {
                if (row >= count)
                    continue;
                Element *y = (Element *)task->out[0] + at + row * h.channels;
                store(y, sums[row][0] * factors[row]);
                store(y + LANES, sums[row][1] * factors[row]);
            }
        }
    }
}
