// The optimiser's passes over the flat buffers.
#pragma once

#include "cpu/kernels/vec.h"
#include "cpu/subnormals.h"

static double sum_of_squares(const float *floats, size_t count)
{
    enum { RUN = 4096 }; // short enough for fp32 to add up well
    double total = 0;
    for (size_t first = 0; first < count; first += RUN) {
        Vec sum = {0};
        for (size_t i = first; i < MIN(first + RUN, count); i += LANES)
            sum += load_floats(floats + i) * load_floats(floats + i);
        total += lane_sum(sum);
    }
    return total;
}

static void update(const UpdateStep *settings, ParamKind kind, float clip,
                   float *const buffers[BUFFER_COUNT], size_t first, size_t count)
{
    const unsigned mode = subnormals_flush();
    const UpdateStep step = *settings;
    const float rate = kind == PARAM_BIAS ? step.bias_rate : step.rate;
    const float decay = kind == PARAM_WEIGHT ? step.weight_decay : 0;
    float *values = buffers[BUFFER_VALUES] + first, *average = buffers[BUFFER_AVERAGE] + first;
    float *momentum = buffers[BUFFER_MOMENTUM] + first;
    float *variance = buffers[BUFFER_VARIANCE] + first;
    float *gradients = buffers[BUFFER_GRADIENTS] + first;
    if (kind == PARAM_WEIGHT && step.optimiser == OPTIMISER_MUON) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = update_muon(rate, decay, values[i], gradients[i]);
    } else if (kind != PARAM_STATISTIC && step.optimiser == OPTIMISER_NESTEROV) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] =
                update_nesterov(&step, rate, decay, values[i], clip * gradients[i], &momentum[i]);
    } else if (kind != PARAM_STATISTIC) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = update_adamw(&step, rate, decay, values[i], clip * gradients[i],
                                     &momentum[i], &variance[i]);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        average[i] = update_average(&step, average[i], values[i]);
        gradients[i] = 0;
    }
    subnormals_restore(mode);
}
