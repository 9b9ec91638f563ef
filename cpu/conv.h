// Convolutions and their two gradients, on oneDNN.
#pragma once

#include "cpu/device.h"

typedef struct Conv Conv;

static inline bool is_convolution(Op op)
{
    return op == OP_CONV || op == OP_CONV_DATA_GRAD || op == OP_CONV_WEIGHT_GRAD;
}

// Memory that a convolution needs from its plan.
typedef struct {
    size_t kept;    // for the weights in oneDNN's own order
    size_t scratch; // only while it runs
} ConvNeeds;

// Borrows the device and the task.
Conv *conv_new(const CpuDevice *device, const Task *task, ConvNeeds *needs, Error *error);
void conv_free(Conv *conv);

bool conv_bind(Conv *conv, void *kept, void *scratch, Error *error);

// `repack` says that the weights have changed since the last run.
bool conv_run(const Conv *conv, bool repack, Error *error);
