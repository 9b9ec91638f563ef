// Between floats and the bytes of int8.
#pragma once

#include "cpu/kernels/vec.h"

static void range(const Task *task)
{
    const Tensor *shape = task_input(task, 0);
    const size_t channels = shape->padded;
    const Element *x = task->in[0];
    float *low = memset(task->out[0], 0, 2 * channels * sizeof(float)), *high = low + channels;
    for (size_t pixel = 0; pixel < tensor_pixels(shape); pixel++) {
        for (size_t c = 0; c < channels; c += LANES, x += LANES) {
            store_floats(low + c, minimum(load(x), load_floats(low + c)));
            store_floats(high + c, maximum(load(x), load_floats(high + c)));
        }
    }
}

INLINE void convert_shard(const Task *task, bool to_bytes)
{
    const Tensor *shape = task_input(task, 0);
    const size_t channels = shape->padded;
    const Quantisation *quantisations =
        graph_quantisations(task->graph, to_bytes ? task->node->out[0] : task->node->in[0]);
    float *factors = own_scratch(task), *zeros = factors + channels;
    for (size_t c = 0; c < channels; c++) {
        factors[c] = to_bytes && quantisations[c].step > 0 ? 1 / quantisations[c].step
                                                           : quantisations[c].step;
        zeros[c] = quantisations[c].zero;
    }
    const void *x = task->in[0];
    void *y = task->out[0];
    const Range pixels = own_range(tensor_pixels(shape));
    for (size_t at = pixels.first * channels; at < pixels.end * channels;) {
        for (size_t c = 0; c < channels; c += LANES, at += LANES) {
            const Vec factor = load_floats(factors + c), zero = load_floats(zeros + c);
            if (to_bytes)
                store_bytes((uint8_t *)y + at, load((const Element *)x + at) * factor + zero);
            else
                store((Element *)y + at, (load_bytes((const uint8_t *)x + at) - zero) * factor);
        }
    }
}

static void convert(const Task *task)
{
#pragma omp parallel num_threads(task->threads)
    task_output(task, 0)->type == TYPE_Q8 ? convert_shard(task, true) : convert_shard(task, false);
}

static RoundedRow round_row(const float *weights, const float *steps, const float *zeros, int count,
                            int largest, int8_t *rounded)
{
    Vec peaks = {0};
    for (int i = 0; i < count; i += LANES) {
        const Vec weight = load_floats(weights + i) * load_floats(steps + i);
        peaks = maximum(peaks, maximum(weight, -weight));
    }
    const float unit = larger(lane_maximum(peaks) / (float)largest, SMALLEST_WEIGHT_UNIT);
    Vec at_zero = {0};
    for (int i = 0; i < count; i += LANES) {
        const Vec whole = nearest(load_floats(weights + i) * load_floats(steps + i) / unit);
        at_zero += whole * load_floats(zeros + i);
        store_low_bytes(rounded + i, __builtin_convertvector(whole, Mask));
    }
    return (RoundedRow){unit, lane_sum(at_zero)};
}
