// Attention, one head and one tile of queries at a time, so that the scores never leave the cache.
// The gradient recomputes them.
#pragma once

#include "cpu/kernels/softmax.h"

#include <dnnl.h>

enum { HEAD = ATTENTION_HEAD_CHANNELS };
#define ATTENTION_SCALE 0.17677670F // 1 / sqrt(HEAD)

// One head of one photo.
typedef struct {
    int queries, keys, padded_keys;
    size_t channels, first_query, first_key; // element offsets of the head's first token
} HeadView;

static HeadView head_view(const Task *task, int index)
{
    const Tensor *q = task_input(task, 0), *k = task_input(task, 1);
    const size_t channels = q->padded, heads = channels / HEAD;
    const size_t photo = index / heads, channel = index % heads * HEAD;
    const int queries = q->height * q->width, keys = k->height * k->width;
    return (HeadView){.queries = queries,
                      .keys = keys,
                      .padded_keys = pad_channels(keys),
                      .channels = channels,
                      .first_query = photo * queries * channels + channel,
                      .first_key = photo * keys * channels + channel};
}

static int head_count(const Task *task)
{
    return task_input(task, 0)->batch * task_input(task, 0)->padded / HEAD;
}

// Tokens of one head to and from a matrix [count][HEAD].
static void read_tokens(const void *tensor, size_t first, size_t step, int count, float *matrix)
{
    for (int token = 0; token < count; token++)
        for (int c = 0; c < HEAD; c += LANES, matrix += LANES)
            store_floats(matrix, load((const Element *)tensor + first + token * step + c));
}

static void write_tokens(const float *matrix, int count, void *tensor, size_t first, size_t step)
{
    for (int token = 0; token < count; token++)
        for (int c = 0; c < HEAD; c += LANES, matrix += LANES)
            store((Element *)tensor + first + token * step + c, load_floats(matrix));
}

static void scale_row(float *row, int count, float factor)
{
    for (int i = 0; i < count; i += LANES)
        store_floats(row + i, load_floats(row + i) * factor);
}

#ifndef KERNELS_BF16 // which has attention_bf16.h
static void attention(const Task *task)
{
#pragma omp parallel for num_threads(task->threads)
    for (int index = 0; index < head_count(task); index++) {
        const HeadView h = head_view(task, index);
        float *k = own_scratch(task), *v = k + h.padded_keys * HEAD, *q = v + h.padded_keys * HEAD;
        float *scores = q + ATTENTION_TILE * HEAD;
        read_tokens(task->in[1], h.first_key, h.channels, h.keys, k);
        read_tokens(task->in[2], h.first_key, h.channels, h.keys, v);
        for (int first = 0; first < h.queries; first += ATTENTION_TILE) {
            const int count = MIN(ATTENTION_TILE, h.queries - first);
            const size_t at = h.first_query + first * h.channels;
            float factors[ATTENTION_TILE];
            read_tokens(task->in[0], at, h.channels, count, q);
            dnnl_sgemm('N', 'T', count, h.keys, HEAD, 1, q, HEAD, k, HEAD, 0, scores,
                       h.padded_keys);
            for (int i = 0; i < count; i++)
                factors[i] = softmax_unscaled(scores + i * h.padded_keys, h.keys, ATTENTION_SCALE);
            dnnl_sgemm('N', 'N', count, HEAD, h.keys, 1, scores, h.padded_keys, v, HEAD, 0, q,
                       HEAD);
            for (int i = 0; i < count; i++)
                scale_row(q + i * HEAD, HEAD, factors[i]);
            write_tokens(q, count, task->out[0], at, h.channels);
        }
    }
}
#endif

// Turns a row of logits into probabilities p, and the gradient at p into that at the logits.
static void softmax_backward(float *p, float *gradient, int keys)
{
    const int padded = pad_channels(keys);
    scale_row(p, padded, softmax_unscaled(p, keys, ATTENTION_SCALE));
    for (int i = keys; i < padded; i++)
        gradient[i] = 0;
    Vec products = {0};
    for (int i = 0; i < padded; i += LANES)
        products += load_floats(p + i) * load_floats(gradient + i);
    const float expected = lane_sum(products);
    for (int i = 0; i < padded; i += LANES)
        store_floats(gradient + i,
                     ATTENTION_SCALE * load_floats(p + i) * (load_floats(gradient + i) - expected));
}

static void attention_gradient(const Task *task)
{
#pragma omp parallel for num_threads(task->threads)
    for (int index = 0; index < head_count(task); index++) {
        const HeadView h = head_view(task, index);
        const int n = h.keys, step = h.padded_keys;
        const size_t matrix = (size_t)step * HEAD;
        float *k = own_scratch(task), *v = k + matrix, *dk = v + matrix, *dv = dk + matrix;
        float *q = dv + matrix, *dy = q + ATTENTION_TILE * HEAD;
        float *p = dy + ATTENTION_TILE * HEAD, *ds = p + ATTENTION_TILE * step;
        read_tokens(task->in[1], h.first_key, h.channels, n, k);
        read_tokens(task->in[2], h.first_key, h.channels, n, v);
        memset(dk, 0, 2 * matrix * sizeof(float));
        for (int first = 0; first < h.queries; first += ATTENTION_TILE) {
            const int count = MIN(ATTENTION_TILE, h.queries - first);
            const size_t at = h.first_query + first * h.channels;
            read_tokens(task->in[0], at, h.channels, count, q);
            read_tokens(task->in[IN_DY], at, h.channels, count, dy);
            dnnl_sgemm('N', 'T', count, n, HEAD, 1, q, HEAD, k, HEAD, 0, p, step);
            dnnl_sgemm('N', 'T', count, n, HEAD, 1, dy, HEAD, v, HEAD, 0, ds, step);
            for (int i = 0; i < count; i++)
                softmax_backward(p + i * step, ds + i * step, n);
            dnnl_sgemm('T', 'N', n, HEAD, count, 1, p, step, dy, HEAD, 1, dv, HEAD);
            dnnl_sgemm('T', 'N', n, HEAD, count, 1, ds, step, q, HEAD, 1, dk, HEAD);
            dnnl_sgemm('N', 'N', count, HEAD, n, 1, ds, step, k, HEAD, 0, q, HEAD);
            write_tokens(q, count, task->out[0], at, h.channels);
        }
        write_tokens(dk, n, task->out[1], h.first_key, h.channels);
        write_tokens(dv, n, task->out[2], h.first_key, h.channels);
    }
}
