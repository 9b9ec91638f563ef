// The table of functions that a back end implements.
//
// A device works through one queue: run() and update() add to it and may return at once, while
// the host prepares the next batch. Only fetch() and read() wait for it, and an error in queued
// work may first show there. One thread drives a device, but for replicas.
#pragma once

#include "model/device.h"
#include "model/graph/passes.h"
#include "model/maths/update.h"

#include <signal.h>

typedef struct Backend Backend;

// A back end's own device, weights and plan begin with these three.
struct Device {
    const Backend *backend;
    TensorType activation_type;
    Precision precision;  // as asked for
    int int8_weight_bits; // the most with which its sums of bytes are exact; 0 if it has no int8
    bool int8_is_faster;  // than its floats
    size_t memory_bytes;  // that a plan may reasonably take
    bool is_accelerator;  // it wants large batches, and leaves the host's cores free
    char description[128];
    char libraries[64]; // with their versions
    // Of an accelerator, which owns them: where it keeps what it has learnt of the card, and a text
    // that changes with the card and its driver.
    char *cache_folder, *identity;
    // Whoever opened it may lend it these two.
    Progress *progress;                     // hears of a compile() that takes long
    const volatile sig_atomic_t *interrupt; // once set, a CPU's run() fails
};

// One network's flat buffers on a device. Any number of plans may share them.
struct Weights {
    Device *device;
    Layout layout;
};

typedef struct {
    Weights *weights;
    const Graph *graph;
} Plan;

// Each has layout_floats() floats and starts as zeros. Detection has only the first.
typedef enum {
    BUFFER_VALUES,
    BUFFER_AVERAGE, // the values' moving average
    BUFFER_MOMENTUM,
    BUFFER_VARIANCE,
    BUFFER_GRADIENTS,
    BUFFER_COUNT,
} WeightBuffer;

// What update() keeps beside the buffers.
typedef struct {
    int skipped; // updates whose gradients were not finite
    // In fp16, the loss's factor and the updates since it last changed. Otherwise both are 0.
    int loss_scale, good_steps;
} UpdateRecord;

// Running out of memory is ERROR_MEMORY, and leaves the device usable.
struct Backend {
    int (*count)(void); // of the devices that open() can be asked for; NULL where there is one
    Device *(*open)(int index, Precision precision, Error *error);
    void (*close)(Device *device);
    AcceptsFusion accepts;

    Weights *(*weights_new)(Device *device, const Layout *layout, bool training, Error *error);
    void (*weights_free)(Weights *weights);
    bool (*write)(Weights *weights, WeightBuffer buffer, const float *from, Error *error);
    bool (*read)(Weights *weights, WeightBuffer buffer, float *to, Error *error);
    // Clips the gradients by their joint norm, steps every kind but PARAM_STATISTIC, moves the
    // average of all kinds, and zeroes the gradients. If their norm is not finite, it does only
    // the last.
    bool (*update)(Weights *weights, const UpdateStep *step, Error *error);
    bool (*read_record)(Weights *weights, UpdateRecord *record, Error *error);
    // The record may be another device's; a loss scale of 0 leaves this one's as it is.
    bool (*write_record)(Weights *weights, const UpdateRecord *record, Error *error);
    // Sets the values to the moving average of `trained`, with these steps applied. A back end that
    // works in the host's memory leaves it NULL.
    bool (*fold)(Weights *weights, const Weights *trained, const FoldStep *steps, int count,
                 Error *error);

    // The plan borrows the weights and the graph, which graph_prepare() has been through.
    // A graph with bytes takes the weights' values as they are now; they must not change.
    Plan *(*compile)(Weights *weights, const Graph *graph, Error *error);
    // Another plan of a graph with `one_thread`, which shares all with `plan` but its tensors. The
    // threads of a parallel region may each stage, run and fetch one of them. Free a replica before
    // `plan` is freed or the weights change. An accelerator leaves this NULL.
    Plan *(*replica)(Plan *plan, Error *error);
    void (*plan_free)(Plan *plan);
    // Host memory to fill with an input tensor for the next run. Ask again before each run, and
    // fill all of it that matters: it need not hold what the last run was given.
    void *(*stage)(Plan *plan, int tensor, Error *error);
    // Says that every input of the next run has been staged and filled, so that they may travel
    // while the device is busy. Calling it is optional, and a back end with no bus leaves it NULL.
    bool (*send)(Plan *plan, Error *error);
    // Runs every node once, with the weights as they are at that point of the queue.
    bool (*run)(Plan *plan, Error *error);
    // An output tensor of the plan's latest run, valid until its next run().
    const void *(*fetch)(Plan *plan, int tensor, Error *error);
    // As fetch(), for OP_DECODE's output. Of each photo it gives only the first `counts[photo]`
    // rows: in their order, those with a score that is not below `lowest`. A back end with no bus
    // leaves it NULL.
    const float *(*fetch_candidates)(Plan *plan, int tensor, float lowest, int *counts,
                                     Error *error);
    // Runs once, node by node, and adds each node's time to `seconds`.
    bool (*profile)(Plan *plan, double *seconds, Error *error);
};

extern const Backend cpu_backend;

// Loads the CUDA back end, or says why it cannot.
const Backend *cuda_backend_load(Error *error);
