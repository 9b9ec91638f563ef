// One optimiser step, for one parameter.
#pragma once

#include "model/maths/muon.h"

// Muon steps PARAM_WEIGHT, and leaves the other kinds to AdamW.
typedef enum { OPTIMISER_NESTEROV, OPTIMISER_ADAMW, OPTIMISER_MUON } Optimiser;

typedef struct {
    Optimiser optimiser;
    float rate, bias_rate; // learning rates: PARAM_BIAS has its own
    float weight_decay;    // for PARAM_WEIGHT only
    float momentum;
    float variance_momentum;                        // AdamW's beta 2
    float momentum_correction, variance_correction; // AdamW's 1 - beta^step
    float max_gradient_norm;
    float average_decay;
    // For Muon: all of PARAM_WEIGHT, in host memory, and the same at every step.
    const Matrix *matrices;
    int matrix_count;
} UpdateStep;

// What every gradient is multiplied by, given the sum of their squares.
SHARED float gradient_clip(const UpdateStep *step, float sum_of_squares)
{
    return smaller(1, step->max_gradient_norm / (sqrtf(sum_of_squares) + 1e-6F));
}

// These return the new value.
SHARED float update_nesterov(const UpdateStep *step, float rate, float decay, float value,
                             float gradient, float *momentum)
{
    gradient += decay * value;
    *momentum = step->momentum * *momentum + gradient;
    return value - rate * (gradient + step->momentum * *momentum);
}

SHARED float update_adamw(const UpdateStep *step, float rate, float decay, float value,
                          float gradient, float *momentum, float *variance)
{
    *momentum += (1 - step->momentum) * (gradient - *momentum);
    *variance += (1 - step->variance_momentum) * (gradient * gradient - *variance);
    const float spread = sqrtf(*variance / step->variance_correction) + 1e-8F;
    return value - rate * (decay * value + *momentum / (step->momentum_correction * spread));
}

SHARED float update_muon(float rate, float decay, float value, float direction)
{
    return value - rate * (decay * value + direction);
}

SHARED float update_average(const UpdateStep *step, float average, float value)
{
    return value + step->average_decay * (average - value);
}
