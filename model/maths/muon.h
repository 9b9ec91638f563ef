// Muon (Jordan et al., 2024) steps a weight matrix along its momentum with all singular values made
// about equal, so that rare directions are learnt as fast as common ones:
//   X = gradient + MUON_MOMENTUM * momentum, divided by its Frobenius norm
//   MUON_ROUNDS times: X = (a I + b A + c A A) X, where A = X X'
// A tall matrix takes the transposes, so that A is the smaller square.
#pragma once

#include "model/maths/shared.h"

#include <stddef.h>

// One weight in a flat buffer, row after row, with its padding.
typedef struct {
    size_t offset;
    int rows, columns;
    float gain; // the direction is X times this
} Matrix;

// Even, so that X ends in the buffer where it began.
enum { MUON_ROUNDS = 4 };

#define MUON_MOMENTUM 0.95F
#define MUON_A 3.4445F
#define MUON_B (-4.775F)
#define MUON_C 2.0315F

// One element of X, before the division.
SHARED float muon_look_ahead(float gradient, float *momentum)
{
    *momentum = MUON_MOMENTUM * *momentum + gradient;
    return gradient + MUON_MOMENTUM * *momentum;
}

SHARED float muon_normaliser(float sum_of_squares)
{
    return 1 / (sqrtf(sum_of_squares) + 1e-12F);
}

// One element of the polynomial, from that of A and that of A A.
SHARED float muon_polynomial(float gram, float gram_squared, bool on_diagonal)
{
    return (on_diagonal ? MUON_A : 0) + MUON_B * gram + MUON_C * gram_squared;
}
