// Batch norm with its activation and addend: two passes over memory each way.
#pragma once

#include "cpu/kernels/vec.h"

// Leaves in the thread's scratch the sums of d and of d * d, where d is x less its first pixel:
// measured from there, the variance does not drown in a large mean.
INLINE void sum_deviations(const Task *task, Range pixels, size_t channels)
{
    const Element *x = task->in[0];
    float *sums = memset(own_scratch(task), 0, 2 * channels * sizeof(float));
    for (size_t first = pixels.first; first < pixels.end; first += PIXEL_GROUP) {
        const size_t end = MIN(first + PIXEL_GROUP, pixels.end) * channels;
        for (size_t c = 0; c < channels; c += LANES) {
            const Vec origin = load(x + c);
            Vec sum = {0}, squares = {0};
            for (size_t at = first * channels + c; at < end; at += channels) {
                const Vec deviation = load(x + at) - origin;
                sum += deviation;
                squares += deviation * deviation;
            }
            add_floats(sums + c, sum);
            add_floats(sums + channels + c, squares);
        }
    }
}

INLINE void settle_statistics(const Task *task, size_t channels, float count)
{
    const Element *x = task->in[0];
    const float momentum = task->node->momentum;
    float *statistics = task->out[1];
    const Range own = own_range(channels);
    for (size_t c = own.first; c < own.end; c++) {
        const float offset = team_sum(task, c) / count;
        const float variance = larger(0, team_sum(task, channels + c) / count - offset * offset);
        const float mean = load(x + c / LANES * LANES)[c % LANES] + offset;
        statistics[c] = mean;
        statistics[channels + c] = 1 / sqrtf(variance + task->node->epsilon);
        task->mean[c] += momentum * (mean - task->mean[c]);
        task->variance[c] +=
            momentum * (variance * count / larger(1, count - 1) - task->variance[c]);
    }
}

// The norm as scale * x + shift, in the thread's scratch after its sums.
INLINE const float *affine_form(const Task *task, const float *statistics, size_t channels)
{
    float *scale = own_scratch(task) + 2 * channels, *shift = scale + channels;
    for (size_t c = 0; c < channels; c += LANES) {
        const Vec factor = load_floats(task->weight + c) * load_floats(statistics + channels + c);
        store_floats(scale + c, factor);
        store_floats(shift + c, load_floats(task->bias + c) - factor * load_floats(statistics + c));
    }
    return scale;
}

INLINE void norm_shard(const Task *task, Activation activation)
{
    const Tensor *shape = task_input(task, 0);
    const size_t channels = shape->padded;
    const Range pixels = own_range(tensor_pixels(shape));
    sum_deviations(task, pixels, channels);
#pragma omp barrier
    settle_statistics(task, channels, (float)tensor_pixels(shape));
#pragma omp barrier
    const float *scale = affine_form(task, task->out[1], channels), *shift = scale + channels;
    const Element *x = task->in[0];
    const Result y = result_of(task);
    for (size_t at = pixels.first * channels; at < pixels.end * channels;) {
        for (size_t c = 0; c < channels; c += LANES, at += LANES) {
            const Vec normal = load(x + at) * load_floats(scale + c) + load_floats(shift + c);
            put(y, at, activate(activation, normal));
        }
    }
}

static void norm(const Task *task)
{
#pragma omp parallel num_threads(task->threads)
    WITH_ACTIVATION(norm_shard, task);
}

// With g the gradient before the activation and d = x - mean:
//   dx = scale * (g - mean(g) - d * mean(g * d) / variance)
INLINE void norm_gradient_shard(const Task *task, Activation activation)
{
    const Tensor *shape = task_input(task, 0);
    const size_t channels = shape->padded;
    const Range pixels = own_range(tensor_pixels(shape));
    const Element *x = task->in[0], *dy = task->in[IN_DY];
    const float *mean = task->in[1], *inverse_deviation = mean + channels;
    const float *scale = affine_form(task, mean, channels), *shift = scale + channels;

    float *sums = memset(own_scratch(task), 0, 2 * channels * sizeof(float));
    for (size_t at = pixels.first * channels; at < pixels.end * channels;) {
        for (size_t c = 0; c < channels; c += LANES, at += LANES) {
            const Vec input = load(x + at);
            const Vec normal = input * load_floats(scale + c) + load_floats(shift + c);
            const Vec g = activation_gradient(activation, normal, load(dy + at));
            add_floats(sums + c, g);
            add_floats(sums + channels + c, g * (input - load_floats(mean + c)));
        }
    }
#pragma omp barrier
    float *slope = shared_scratch(task), *offset = slope + channels;
    const float count = (float)tensor_pixels(shape);
    const Range own = own_range(channels);
    for (size_t c = own.first; c < own.end; c++) {
        const float sum = team_sum(task, c);
        const float weighted = team_sum(task, channels + c) * inverse_deviation[c];
        task->bias_gradient[c] += sum;
        task->weight_gradient[c] += weighted;
        slope[c] = -scale[c] * inverse_deviation[c] * weighted / count;
        offset[c] = -scale[c] * sum / count - slope[c] * mean[c];
    }
#pragma omp barrier
    const Result dx = result_of(task);
    for (size_t at = pixels.first * channels; at < pixels.end * channels;) {
        for (size_t c = 0; c < channels; c += LANES, at += LANES) {
            const Vec input = load(x + at), factor = load_floats(scale + c);
            const Vec normal = input * factor + load_floats(shift + c);
            const Vec g = activation_gradient(activation, normal, load(dy + at));
            put(dx, at, factor * g + (load_floats(slope + c) * input + load_floats(offset + c)));
        }
    }
}

static void norm_gradient(const Task *task)
{
#pragma omp parallel num_threads(task->threads)
    WITH_ACTIVATION(norm_gradient_shard, task);
}
