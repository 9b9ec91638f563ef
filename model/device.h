// Choosing where a network runs.
#pragma once

#include "base/error.h"
#include "base/progress.h"

typedef enum {
    PRECISION_AUTO, // the fastest that the hardware has
    PRECISION_FP32,
    PRECISION_BF16,
} Precision;

typedef struct Device Device;

// `name` is the value of --device; NULL is "auto". A wrong name is ERROR_USAGE.
Device *device_open(const char *name, Precision precision, Progress *progress, Error *error);
void device_close(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_close)

// Such as "CPU, 2 threads, bf16". The device owns it.
const char *device_description(const Device *device);
