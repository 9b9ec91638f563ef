// Running engines on random operands of a convolution's full size, to check and time them.
#pragma once

#include "cuda/steps.h"

typedef struct {
    const CudaDevice *device;
    const Convolution *conv;
    Pool pool;
    Operands operands;
    void *addend;   // its own copy, which an engine that works in place leaves alone
    void *accepted; // the result of an engine that passed
    bool has_accepted;
    TrialVerdict *verdict;
    Stopwatch watch;
} EngineTrial;

// Clear it even after a failure.
bool engine_trial_open(EngineTrial *trial, const CudaDevice *device, const Convolution *conv,
                       Error *error);
void engine_trial_clear(EngineTrial *trial);

typedef struct {
    double seconds; // 0 unless timed
    bool overrules; // it is right where the engines that passed before are wrong
} EngineScore;

// Fails unless the engine writes every element, and agrees with a plain kernel on a sample of them
// and on one where it differs from the engines that passed before.
bool engine_trial_run(EngineTrial *trial, const Engine *engine, bool timed, EngineScore *score,
                      Error *error);
