// What the user's cache folder remembers of engines. It only saves time and trouble, so nothing
// here reports a failure to read or write it.
#pragma once

#include "cuda/device.h"

// NULL if there is none of this name that loads.
Engine *engine_cache_load(const CudaDevice *device, const char *name);
void engine_cache_store(const CudaDevice *device, const char *name, GBytes *saved);

// An engine that faults takes the card's context with it, or the whole process. So a file marks it
// during its trial, and only a trial that the card survives removes the mark.
typedef struct {
    char *path;
    int file; // -1 if no mark could be made
} FaultMark;

// False, with nothing to end, if the card was lost in this trial before, or two commands in a row
// ended in it.
bool fault_mark_begin(FaultMark *mark, const CudaDevice *device, const char *name);
void fault_mark_end(FaultMark *mark, bool survived);
