// Independent jobs on all cores.
#pragma once

#include "base/error.h"
#include "base/progress.h"

typedef bool ParallelJob(void *context, int index, Error *error);

// Runs jobs 0 to count - 1, shown as `task`. After a failure no more are started.
bool parallel_run(ParallelJob *job, void *context, int count, const char *task, Progress *progress,
                  Error *error);

// As parallel_run, on at most so many threads.
bool parallel_run_on(int threads, ParallelJob *job, void *context, int count, const char *task,
                     Progress *progress, Error *error);
