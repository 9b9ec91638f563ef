// A plan for each core, so that each works through pictures of its own and never waits for another.
#pragma once

#include "model/backend.h"

typedef struct {
    Plan **plans; // the first is borrowed, and the others are its replicas
    int count;
} Streams;

// One for each core, as far as memory goes.
int streams_fitting(const Device *device, const Graph *graph);

// Makes them those of `plan`, unless they are already. The plan's graph has `one_thread`.
bool streams_use(Streams *streams, Plan *plan, Error *error);
// Must come before that plan is freed or its weights change. Does nothing to zeroed ones.
void streams_clear(Streams *streams);

// Runs jobs 0 to count - 1, each with the plan of its thread. After a failure no more are started.
typedef bool StreamJob(void *context, Plan *plan, int index, Error *error);
bool streams_run(const Streams *streams, StreamJob *job, void *context, int count, Error *error);
