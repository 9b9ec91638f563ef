// Choosing where a network runs.
#pragma once

#include "base/error.h"
#include "base/progress.h"

typedef enum {
    PRECISION_AUTO, // the fastest floats, and for detection int8 where it is known to do no harm
    PRECISION_FP32,
    PRECISION_BF16,
    PRECISION_INT8,  // for detection on a CPU; all else takes the fastest floats
    PRECISION_FLOAT, // the fastest floats, never int8
} Precision;

// By Precision, as --precision spells them; NULL-terminated.
extern const char *const PRECISION_NAMES[];

typedef struct Device Device;
typedef struct Weights Weights;

typedef struct {
    enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA } kind;
    int index; // of the GPU
} DeviceChoice;

// `name` is the value of --device; NULL is "auto". A wrong name is ERROR_USAGE.
bool device_parse(const char *name, DeviceChoice *choice, Error *error);

// A GPU is first compared with the CPU on tiny batches, unless it has passed that before. If there
// is none, or it differs, "auto" notes why and takes the CPU, and "cuda" fails. The device borrows
// `progress`.
Device *device_open(const char *name, Precision precision, Progress *progress, Error *error);
// The same, but "auto" takes the CPU for a job that it would finish before a GPU had started.
Device *device_open_for(double cpu_seconds, const char *name, Precision precision,
                        Progress *progress, Error *error);
void device_close(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_close)

// How many GPUs the driver shows. It starts none of them.
int device_count_gpus(void);

// From now on it detects as if it had been opened with PRECISION_FLOAT, in place of PRECISION_AUTO.
void device_keep_to_floats(Device *device);

// Such as "CPU, 2 threads, bf16". The device owns it.
const char *device_description(const Device *device);
