// A node made ready to run on the CPU, and the table of vectorised kernels that run it.
#pragma once

#include "model/backend.h"

#include <omp.h>

typedef struct Kernels Kernels;

typedef struct {
    const Graph *graph;
    const Node *node;
    const Kernels *kernels;
    const void *in[NODE_INPUTS]; // NULL where the node has none; likewise below
    void *out[NODE_OUTPUTS];
    const float *weight, *bias;
    float *mean, *variance, *weight_gradient, *bias_gradient;
    int threads;
    float *scratch;        // `scratch_floats` for each thread, then as many for all to share
    size_t scratch_floats; // what scratch_floats() in plan.c gives this node
} Task;

typedef void (*Kernel)(const Task *task);

typedef struct {
    float unit;    // what a whole number of the row stands for
    float at_zero; // the row's sum of products where every input means zero
} RoundedRow;

// One build of cpu/kernels/, for one instruction set and activation type.
struct Kernels {
    TensorType type;
    const Kernels *on_bytes; // the same instructions, for nodes from TYPE_Q8 to TYPE_Q8
    Kernel run[OP_COUNT];
    // Between activations and fp32; `first` and `count` are multiples of CHANNEL_BLOCK.
    void (*to_floats)(const void *activations, size_t first, size_t count, float *floats);
    void (*from_floats)(const float *floats, void *activations, size_t first, size_t count);
    // A row of weights, times their inputs' `steps`, as whole numbers up to `largest` either way.
    RoundedRow (*round_row)(const float *weights, const float *steps, const float *zeros, int count,
                            int largest, int8_t *rounded);
    double (*sum_of_squares)(const float *floats, size_t count);
    // Backend.update() on `count` floats of one kind, from `first` on.
    void (*update)(const UpdateStep *step, ParamKind kind, float clip,
                   float *const buffers[BUFFER_COUNT], size_t first, size_t count);
};

extern const Kernels kernels_portable, kernels_avx2, kernels_avx512, kernels_avx512_bf16;

// Queries that attention takes at a time, so that their scores stay in the cache.
enum { ATTENTION_TILE = 48 };

static inline const Tensor *task_input(const Task *task, int slot)
{
    return graph_tensor(task->graph, task->node->in[slot]);
}

static inline const Tensor *task_output(const Task *task, int slot)
{
    return graph_tensor(task->graph, task->node->out[slot]);
}

static inline float *thread_scratch(const Task *task, int thread)
{
    return task->scratch + (size_t)thread * task->scratch_floats;
}

static inline float *own_scratch(const Task *task)
{
    return thread_scratch(task, omp_get_thread_num());
}

static inline float *shared_scratch(const Task *task)
{
    return thread_scratch(task, task->threads);
}

typedef struct {
    size_t first, end;
} Range;

// The calling thread's fixed shard of `count` items: the same every run, so sums repeat exactly.
static inline Range own_range(size_t count)
{
    const size_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
    return (Range){count * thread / threads, count * (thread + 1) / threads};
}
