// Convolutions and their two gradients, on oneDNN.
#pragma once

#include "cpu/device.h"

typedef struct Conv Conv;

// Memory that a convolution needs from its plan.
typedef struct {
    size_t kept;    // for the weights in oneDNN's own order
    size_t scratch; // only while it runs
} ConvNeeds;

// Borrows the device and the task.
Conv *conv_new(const CpuDevice *device, const Task *task, ConvNeeds *needs, Error *error);
// The same convolution at another task's addresses, which cannot pack. It borrows `conv`.
Conv *conv_replica(const Conv *conv, const Task *task);
void conv_free(Conv *conv);

bool conv_bind(Conv *conv, void *kept, void *scratch, Error *error);

// Must come before a run whenever the weights have changed.
bool conv_pack(Conv *conv, dnnl_stream_t stream, Error *error);
bool conv_run(const Conv *conv, dnnl_stream_t stream, Error *error);

// As pages_check_ulimit, after dropping the code that oneDNN keeps of earlier plans, if need be.
bool conv_make_room(size_t bytes, Error *error);
