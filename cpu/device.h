// What the files of the CPU back end share.
#pragma once

#include "cpu/pages.h"
#include "cpu/task.h"

#include <dnnl.h>

typedef struct {
    Device base;
    const Kernels *kernels;
    int threads;
    dnnl_engine_t engine;
} CpuDevice;

typedef struct {
    Weights base;
    Pages memory;
    float *buffers[BUFFER_COUNT];
    float *muon_scratch; // from the first step that needs it
    unsigned version;    // rises when the values change, so that plans know to repack them
    int skipped_updates;
} CpuWeights;

Weights *cpu_weights_new(Device *device, const Layout *layout, bool training, Error *error);
void cpu_weights_free(Weights *weights);
bool cpu_write(Weights *weights, WeightBuffer buffer, const float *from, Error *error);
bool cpu_read(Weights *weights, WeightBuffer buffer, float *to, Error *error);
bool cpu_update(Weights *weights, const UpdateStep *step, Error *error);
bool cpu_read_record(Weights *weights, UpdateRecord *record, Error *error);
bool cpu_write_record(Weights *weights, const UpdateRecord *record, Error *error);

Plan *cpu_compile(Weights *weights, const Graph *graph, Error *error);
Plan *cpu_replica(Plan *base, Error *error);
void cpu_plan_free(Plan *base);
void *cpu_stage(Plan *plan, int tensor, Error *error);
bool cpu_run(Plan *plan, Error *error);
const void *cpu_fetch(Plan *plan, int tensor, Error *error);
bool cpu_profile(Plan *plan, double *seconds, Error *error);
