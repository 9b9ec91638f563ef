#include "model/detect/streams.h"

#include <omp.h>
#include <stdatomic.h>

int streams_fitting(const Device *device, const Graph *graph)
{
    return (int)MIN((size_t)omp_get_max_threads(), device->memory_bytes / graph->arena_bytes);
}

bool streams_use(Streams *streams, Plan *plan, Error *error)
{
    if (streams->count && streams->plans[0] == plan)
        return true;
    streams_clear(streams);
    const Device *device = plan->weights->device;
    const int wanted = streams_fitting(device, plan->graph);
    *streams = (Streams){g_new(Plan *, MAX(wanted, 1)), 1};
    streams->plans[0] = plan;
    for (; streams->count < wanted; streams->count++)
        if (!(streams->plans[streams->count] = device->backend->twin(plan, error)))
            return false;
    return true;
}

void streams_clear(Streams *streams)
{
    for (int i = 1; i < streams->count; i++)
        streams->plans[i]->weights->device->backend->plan_free(streams->plans[i]);
    g_free(streams->plans);
    *streams = (Streams){0};
}

bool streams_run(const Streams *streams, StreamJob *job, void *context, int count, Error *error)
{
    atomic_bool failed = false;
#pragma omp parallel for schedule(dynamic) num_threads(streams->count)
    for (int i = 0; i < count; i++) {
        Error cause;
        if (!failed && !job(context, streams->plans[omp_get_thread_num()], i, &cause) &&
            !atomic_exchange(&failed, true))
            *error = cause;
    }
    return !failed;
}
