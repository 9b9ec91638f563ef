// The back end's own device and weights, and the functions of its table.
#pragma once

#include "cuda/engines.h"
#include "cuda/kernels/kernels.h"
#include "cuda/runtime.h"
#include "model/backend.h"

// What CIT_CUDA_OFF can switch off, to find the cause of a fault.
typedef enum { FEATURE_TIMING, FEATURE_FUSION, FEATURE_GRAPHS, FEATURE_BF16, FEATURES } Feature;

typedef struct {
    Device base;
    int index;
    cudaStream_t work;     // the device's one queue
    cudaStream_t transfer; // inputs and outputs cross the bus here, beside the work
    Card card;
    GHashTable *engines; // by their names in the cache folder
    bool off[FEATURES];
} CudaDevice;

typedef struct {
    Weights base;
    Buffers buffers;
    Pool pool;
} CudaWeights;

// Makes the device the calling thread's. Every function of the table starts with it.
bool device_enter(const CudaDevice *device, Error *error);
// Waits for both streams, before freeing what they may use.
void device_settle(const CudaDevice *device);

static inline CudaDevice *device_of(const Weights *weights)
{
    return (CudaDevice *)weights->device;
}

Weights *cuda_weights_new(Device *device, const Layout *layout, bool training, Error *error);
void cuda_weights_free(Weights *base);
bool cuda_write(Weights *base, WeightBuffer buffer, const float *from, Error *error);
bool cuda_read(Weights *base, WeightBuffer buffer, float *to, Error *error);
bool cuda_update(Weights *base, const UpdateStep *step, Error *error);
bool cuda_read_record(Weights *base, UpdateRecord *record, Error *error);
bool cuda_write_record(Weights *base, const UpdateRecord *record, Error *error);
bool cuda_fold(Weights *base, const Weights *trained, const FoldStep *steps, int count,
               Error *error);

Plan *cuda_compile(Weights *weights, const Graph *graph, Error *error);
void cuda_plan_free(Plan *base);
void *cuda_stage(Plan *base, int tensor, Error *error);
bool cuda_send(Plan *base, Error *error);
bool cuda_run(Plan *base, Error *error);
const void *cuda_fetch(Plan *base, int tensor, Error *error);
const float *cuda_fetch_candidates(Plan *base, int tensor, float lowest, int *counts, Error *error);
bool cuda_profile(Plan *base, double *seconds, Error *error);
