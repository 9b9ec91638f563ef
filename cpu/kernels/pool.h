// Sums, copies and maxima over windows.
#pragma once

#include "cpu/kernels/vec.h"

// How the windows of OP_POOL and OP_UPSAMPLE lie. Offsets count elements of the larger tensor.
typedef struct {
    size_t channels, columns, height, width, row_step;
} Windows;

INLINE Windows windows_of(const Task *task, const Tensor *smaller_tensor)
{
    const size_t channels = smaller_tensor->padded, columns = smaller_tensor->width;
    const size_t width = task->node->window_width;
    return (Windows){channels, columns, task->node->window_height, width,
                     columns * width * channels};
}

INLINE size_t window_start(Windows windows, size_t pixel)
{
    return pixel / windows.columns * windows.height * windows.row_step +
           pixel % windows.columns * windows.width * windows.channels;
}

INLINE void pool_shard(const Task *task, size_t height, size_t width)
{
    const Tensor *out = task_output(task, 0);
    const Windows w = windows_of(task, out);
    const Result y = result_of(task);
    const float scale = task->node->scale;
    const Range pixels = own_range(tensor_pixels(out));
    for (size_t pixel = pixels.first; pixel < pixels.end; pixel++) {
        const Element *x = (const Element *)task->in[0] + window_start(w, pixel);
        for (size_t c = 0; c < w.channels; c += LANES) {
            Vec sum = {0};
#pragma GCC unroll 2
            for (size_t row = 0; row < height; row++)
#pragma GCC unroll 2
                for (size_t column = 0; column < width; column++)
                    sum += load(x + row * w.row_step + column * w.channels + c);
            put(y, pixel * w.channels + c, scale * sum);
        }
    }
}

static void pool(const Task *task)
{
    const size_t height = task->node->window_height, width = task->node->window_width;
#pragma omp parallel num_threads(task->threads)
    if (height == 2 && width == 2) // the usual one, unrolled
        pool_shard(task, 2, 2);
    else
        pool_shard(task, height, width);
}

INLINE void upsample_pixel(const Element *x, size_t channels, float scale, Result y, size_t at)
{
    if (scale == 1 && !y.addend)
        memcpy(y.to + at, x, channels * sizeof(Element));
    else
        for (size_t c = 0; c < channels; c += LANES)
            put(y, at + c, scale * load(x + c));
}

static void upsample(const Task *task)
{
    const Tensor *in = task_input(task, 0);
#pragma omp parallel num_threads(task->threads)
    {
        const Windows w = windows_of(task, in);
        const Result y = result_of(task);
        const float scale = task->node->scale;
        const Range pixels = own_range(tensor_pixels(in));
        for (size_t pixel = pixels.first; pixel < pixels.end; pixel++) {
            const Element *x = (const Element *)task->in[0] + pixel * w.channels;
            const size_t start = window_start(w, pixel);
            for (size_t row = 0; row < w.height; row++)
                for (size_t column = 0; column < w.width; column++)
                    upsample_pixel(x, w.channels, scale, y,
                                   start + row * w.row_step + column * w.channels);
        }
    }
}

// The largest of x's vectors around a pixel of one photo, and the pixel that each lane's came from.
INLINE Vec window_maximum(const Element *x, const Tensor *shape, int reach, int row, int column,
                          Vec *source)
{
    Vec best = splat(-INFINITY);
    *source = splat((float)(row * shape->width + column));
    for (int y = MAX(row - reach, 0); y <= MIN(row + reach, shape->height - 1); y++) {
        const int last = y * shape->width + MIN(column + reach, shape->width - 1);
        for (int pixel = y * shape->width + MAX(column - reach, 0); pixel <= last; pixel++) {
            const Vec value = load(x + (size_t)pixel * shape->padded);
            *source = where_greater(value, best, splat((float)pixel), *source);
            best = maximum(value, best);
        }
    }
    return best;
}

static void max_pool(const Task *task)
{
    const Tensor shape = *task_input(task, 0);
    const size_t line = (size_t)shape.width * shape.padded;
    const int reach = task->node->padding;
#pragma omp parallel for collapse(2) num_threads(task->threads) firstprivate(shape)
    for (int photo = 0; photo < shape.batch; photo++) {
        for (int row = 0; row < shape.height; row++) {
            const Element *x = (const Element *)task->in[0] + photo * shape.height * line;
            Element *y = (Element *)task->out[0] + (photo * shape.height + row) * line;
            Vec source;
            for (int column = 0; column < shape.width; column++)
                for (int c = 0; c < shape.padded; c += LANES, y += LANES)
                    store(y, window_maximum(x + c, &shape, reach, row, column, &source));
        }
    }
}

#ifndef KERNELS_BYTES
static void max_pool_gradient(const Task *task)
{
    const Tensor shape = *task_input(task, 0);
    const size_t pixels = (size_t)shape.height * shape.width, channels = shape.padded;
    const int reach = task->node->padding;
#pragma omp parallel for collapse(2) num_threads(task->threads) firstprivate(shape)
    for (int photo = 0; photo < shape.batch; photo++) {
        for (size_t c = 0; c < channels; c += LANES) {
            const size_t first = photo * pixels * channels + c;
            const Element *x = (const Element *)task->in[0] + first;
            const Element *dy = (const Element *)task->in[IN_DY] + first;
            float *sums = memset(own_scratch(task), 0, pixels * sizeof(Vec));
            for (int row = 0; row < shape.height; row++) {
                for (int column = 0; column < shape.width; column++, dy += channels) {
                    Vec source;
                    window_maximum(x, &shape, reach, row, column, &source);
                    const Mask target = __builtin_convertvector(source, Mask) * LANES;
                    const Vec gradient = load(dy);
                    for (int lane = 0; lane < LANES; lane++)
                        sums[target[lane] + lane] += gradient[lane];
                }
            }
            for (size_t pixel = 0; pixel < pixels; pixel++)
                store((Element *)task->out[0] + first + pixel * channels,
                      load_floats(sums + pixel * LANES));
        }
    }
}
#endif
