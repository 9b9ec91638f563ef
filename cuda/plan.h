// A compiled graph: compile.c makes it and run.c runs it.
#pragma once

#include "cuda/steps.h"

// How an input or an output crosses the bus.
typedef struct {
    int tensor;
    void *pinned;
    void *landing; // of an input: it waits here on the device while the last run ends
} Port;

typedef struct {
    Plan base;
    Pool pool;
    char *arena;
    char *drop;  // the drop factors, with rows aligned as cuDNN needs
    char *fresh; // the weights' gradients as cuDNN writes them: one run's, in the activations' type
    const float *loss_scale;
    GArray *ports; // of Port
    GArray *steps; // of Step: one for each node, then any that follow the last
    Descriptors *packs;
    int *run_counts; // pinned, from the first fetch of candidates
    bool is_sent, has_run;
    cudaGraphExec_t replay;
    // Of the latest run: its inputs have left the host, have left their landings; it has ended.
    cudaEvent_t uploaded, landed, finished;
} CudaPlan;

// All zeros for NO_TENSOR.
TensorView plan_view(const CudaPlan *plan, int index);
const Port *plan_port(const CudaPlan *plan, int tensor);

static inline size_t drop_row_bytes(const Graph *graph)
{
    return round_up(graph_tensor(graph, graph->drop)->channels * sizeof(float), SLOT_ALIGNMENT);
}
