#include "model/detect/streams.h"

#include "base/parallel.h"

#include <omp.h>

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
        if (!(streams->plans[streams->count] = device->backend->replica(plan, error)))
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

typedef struct {
    const Streams *streams;
    StreamJob *job;
    void *context;
} StreamWork;

static bool run_on_own_plan(void *context, int index, Error *error)
{
    const StreamWork *work = context;
    return work->job(work->context, work->streams->plans[omp_get_thread_num()], index, error);
}

bool streams_run(const Streams *streams, StreamJob *job, void *context, int count, Error *error)
{
    StreamWork work = {streams, job, context};
    return parallel_run_on(streams->count, run_on_own_plan, &work, count, NULL, NULL, error);
}
