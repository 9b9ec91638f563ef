#include "base/parallel.h"

#include <locale.h>
#include <omp.h>
#include <stdatomic.h>

bool parallel_run_on(int threads, ParallelJob *job, void *context, int count, const char *task,
                     Progress *progress, Error *error)
{
    atomic_bool failed = false;
    atomic_int done = 0;
    locale_t callers_locale = uselocale(0);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int i = 0; i < count; i++) {
        Error cause;
        if (failed)
            continue;
        locale_t own_locale = uselocale(callers_locale);
        if (progress_go_on(progress, &cause) && job(context, i, &cause))
            progress_advance(progress, task, (double)done++ / count, NULL);
        else if (!atomic_exchange(&failed, true))
            *error = cause;
        uselocale(own_locale);
    }
    if (!failed)
        progress_advance(progress, task, 1, NULL);
    return !failed;
}

bool parallel_run(ParallelJob *job, void *context, int count, const char *task, Progress *progress,
                  Error *error)
{
    return parallel_run_on(omp_get_max_threads(), job, context, count, task, progress, error);
}
