// The harness is a test tool: the back end's own host code and kernels, built for the host over
// stand-ins for the CUDA runtime and cuDNN. These settings say what card it plays. A program that
// loads it sets them through the environment: STANDIN_MEMORY, STANDIN_CAPABILITY and STANDIN_FAULT.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FAULT_NONE,
    FAULT_NO_FUSION,         // cuDNN offers only bare convolutions
    FAULT_WRONG_FUSION,      // the engines with an epilogue give wrong results
    FAULT_WRONG_CONVOLUTION, // all engines do
    FAULT_WRONG_WHEN_LOADED, // those made from their saved form do
    FAULT_WRONG_FIRST,       // the first choice among bare engines does
    FAULT_FIRST_SLIPS,       // it gets a single element wrong
    FAULT_FIRST_LEAVES_GAP,  // it leaves a single element unwritten
    FAULT_FIRST_CRASHES,     // it faults, and every wait fails from then on
    FAULT_WRONG_REPLAY,      // a CUDA graph loses its first kernel
    FAULT_NO_CUBLAS,         // cuDNN's libraries cannot all be loaded
    FAULT_FIRST_KILLS,       // the process is killed while the first choice runs
} Fault;

typedef struct {
    size_t memory_bytes;
    int capability; // major * 10 + minor
    Fault fault;
    long failing_call; // that call fails, counted as `calls` is; 0 for none
    // What has happened.
    bool crashed;
    long calls, allocations, objects; // the last two are those not yet released
    long graph_launches, engines_built, bare_runs, onto_runs, fused_runs;
    long first_choice_runs; // among the bare ones
} Standin;

#ifdef __cplusplus
extern "C" __attribute__((visibility("default"))) Standin standin;
#endif
