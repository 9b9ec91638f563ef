// Epilogues on their own, and their gradient.
#pragma once

#include "cpu/kernels/vec.h"

INLINE float drop_factor(const Task *task, size_t photo)
{
    const float *factors = task->in[IN_DROP];
    return factors ? factors[task->node->drop_site * task_input(task, IN_DROP)->padded + photo] : 1;
}

// The start of `range` that lies within one photo.
INLINE Range within_photo(Range range, size_t photo_pixels)
{
    return (Range){range.first, MIN(range.end, (range.first / photo_pixels + 1) * photo_pixels)};
}

INLINE void map_shard(const Task *task, Activation activation)
{
    const Tensor *shape = task_output(task, 0);
    const size_t channels = shape->padded, photo_pixels = (size_t)shape->height * shape->width;
    const Element *x = task->in[0];
    const Result y = result_of(task);
    for (Range left = own_range(tensor_pixels(shape)); left.first < left.end;) {
        const Range part = within_photo(left, photo_pixels);
        const float drop = drop_factor(task, part.first / photo_pixels);
        for (size_t at = part.first * channels; at < part.end * channels; at += LANES)
            put(y, at, drop * activate(activation, load(x + at)));
        left.first = part.end;
    }
}

static void map(const Task *task)
{
#pragma omp parallel num_threads(task->threads)
    WITH_ACTIVATION(map_shard, task);
}

INLINE void map_gradient_shard(const Task *task, Activation activation)
{
    const Tensor *shape = task_input(task, IN_DY);
    const size_t channels = shape->padded, photo_pixels = (size_t)shape->height * shape->width;
    const Element *x = task->in[0], *dy = task->in[IN_DY];
    Element *dx = task->out[0];
    float *sums = memset(own_scratch(task), 0, channels * sizeof(float));
    for (Range left = own_range(tensor_pixels(shape)); left.first < left.end;) {
        const Range part = within_photo(left, photo_pixels);
        const float drop = drop_factor(task, part.first / photo_pixels);
        for (size_t at = part.first * channels; at < part.end * channels;) {
            for (size_t c = 0; c < channels; c += LANES, at += LANES) {
                const Vec input = activation == ACTIVATION_NONE ? splat(0) : load(x + at);
                const Vec gradient = drop * activation_gradient(activation, input, load(dy + at));
                add_floats(sums + c, gradient);
                if (dx)
                    store(dx + at, gradient);
            }
        }
        left.first = part.end;
    }
#pragma omp barrier
    const Range own = own_range(task->bias_gradient ? channels : 0);
    for (size_t c = own.first; c < own.end; c++)
        task->bias_gradient[c] += team_sum(task, c);
}

static void map_gradient(const Task *task)
{
#pragma omp parallel num_threads(task->threads)
    WITH_ACTIVATION(map_gradient_shard, task);
}
