// A study's runs on several of this machine's devices at once, each in a worker.
#pragma once

#include "db/runs.h"

// The device of each worker. `devices` is the value of --device, which may list several; auto and
// cuda stand for every GPU. `jobs` is how many runs train at once, or 0 for one on each device. The
// caller frees them.
char **pool_devices(const char *devices, int jobs);

// Trains those of the Run pointers that have not finished. A run that fails does not stop the
// others, and a device that cannot be opened leaves its runs to the rest. Once `interrupt` is set
// the workers save, and it returns. The runs' folders say how far each came.
bool pool_train(const Dataset *dataset, const GPtrArray *runs, char **devices,
                const volatile sig_atomic_t *interrupt, Progress *progress, Error *error);
