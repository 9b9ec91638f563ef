// Running a case on the reference or on a device, and comparing what came out. Weights and inputs
// are random, and the same for every type, fusion and device.
#pragma once

#include "model/backend.h"
#include "model/check/cases.h"
#include "model/check/reference.h"

typedef struct {
    Graph *graph;
    float *values;
    int described; // tensors that the case itself made: every trial of it has the same
    int runs;      // each has other inputs; two at first, to show that gradients add up
} Trial;

// With no `accepts`, the graph is left as described: not folded, fused or differentiated.
Trial *trial_new(const Case *check, TensorType type, AcceptsFusion accepts);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

// Gives a reference of the trial's graph the inputs of a run.
void trial_fill_reference(const Trial *trial, int run, Reference *reference);

// The last run's outputs and gradients at inputs; parameters' gradients; running statistics.
typedef GArray Results;
void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)

Results *trial_run_reference(const Trial *trial);
// The trial must have been made with the device's type and its back end's `accepts`.
Results *trial_run_device(const Trial *trial, Device *device, Error *error);

// The result that differs most. The error is the length of the difference over that of the
// expected result; it is infinite for a value that is not a number or padding that is not zero.
typedef struct {
    double error;
    char where[128];
    // The most by which a long result is too large or too small, along the expected one. Rounding
    // points every way and cancels out of this, while a missing or doubled term does not.
    double scale_error;
    char scale_where[128];
} Difference;

Difference results_difference(const Results *expected, const Results *found);

// Fails if the difference is more than the case allows in that type. `standard` is for the message.
bool difference_check(const Case *check, TensorType type, const Difference *worst,
                      const char *standard, Error *error);

// Runs the case on `device` and on `standard`, or on the reference if that is NULL. It fails if
// either does, or if they differ by more than the case allows. `difference` may be NULL.
bool check_device(const Case *check, Device *device, Device *standard, Difference *difference,
                  Error *error);
