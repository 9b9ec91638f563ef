// A node made ready to be queued, and running a list of them: directly or as a CUDA graph.
#pragma once

#include "cuda/device.h"

// cuDNN's engine runs first, if there is one; then our launcher, if there is one.
typedef struct {
    const Engine *engine;
    Descriptor pack;
    Launcher *launch;
    KernelTask task;
} Step;

// Where a convolution's operands are on the device.
typedef struct {
    void *slots[SLOTS];
    float *bias; // in fp32, for our own epilogue
} Operands;

size_t convolution_scratch_bytes(const Convolution *conv, const Engine *engine);

// The step of a convolution with its epilogue. `packs` owns its descriptor and holds any failure.
Step convolution_step(Descriptors *packs, const Convolution *conv, const Engine *engine,
                      Operands operands, void *scratch);

// Queues the steps on the device's work stream.
bool steps_queue(const CudaDevice *device, const Step *steps, int count, Error *error);

// Records the steps without running them. Each must have run before, since loading a kernel is
// not something that can be recorded. The caller destroys the result.
cudaGraphExec_t steps_capture(const CudaDevice *device, const Step *steps, int count, Error *error);

// Measures time on the work stream.
typedef struct {
    cudaEvent_t start, stop;
} Stopwatch;

// It starts as zeros.
bool stopwatch_start(Stopwatch *watch, const CudaDevice *device, Error *error);
// Waits for what was queued since the start.
bool stopwatch_stop(Stopwatch *watch, const CudaDevice *device, double *seconds, Error *error);
void stopwatch_clear(Stopwatch *watch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stopwatch, stopwatch_clear)
