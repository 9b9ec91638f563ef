// A worker is a process that trains one frozen run, for a pool or for Slurm. It runs in the
// dataset's folder, never opens the database, and writes only the run's own folder.
#pragma once

#include "base/error.h"

#include <signal.h>

// Its exit status.
typedef enum {
    WORKER_FINISHED = 0,
    WORKER_FAILED = 1,
    WORKER_NO_DEVICE = 3, // another device may well train the run
    WORKER_STOPPED = 130, // and saved
} WorkerEnd;

// With this signal Slurm warns that the job's time is nearly up.
#define WORKER_TIME_SIGNAL SIGUSR1

// `interrupt` becomes the number of a signal. After WORKER_TIME_SIGNAL a run that has come further
// asks Slurm to requeue its job. `error` is filled unless it finished or stopped.
WorkerEnd worker_train(const char *folder, const char *device,
                       const volatile sig_atomic_t *interrupt, Error *error);

// The words that start a worker on the run, from the dataset's folder. `device` may be NULL. The
// caller frees them.
char **worker_command(const char *run, const char *device);
