#include "base/parallel.h"

#include <stdatomic.h>

bool parallel_run(ParallelJob *job, void *context, int count, const char *task, Progress *progress,
                  Error *error)
{
    atomic_bool failed = false;
    atomic_int done = 0;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++) {
        Error cause;
        if (failed)
            continue;
        if (job(context, i, &cause))
            progress_advance(progress, task, (double)done++ / count, NULL);
        else if (!atomic_exchange(&failed, true))
            *error = cause;
    }
    if (!failed)
        progress_advance(progress, task, 1, NULL);
    return !failed;
}
