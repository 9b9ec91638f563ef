// A weight gradient as the sum over equal shards of the batch, one to a thread. oneDNN can divide
// the work itself, but its threads then spin for each other, which takes ten times as long when
// another program has one of the cores.
#pragma once

#include "cpu/call.h"
#include "cpu/task.h"

typedef struct Shards Shards;

// 1 leaves the task to oneDNN's threads: it is no weight gradient, or most threads would idle.
int shards_count(const Task *task);

// `call` is the gradient of one shard, made for one thread unless there is only one shard. Each
// shard gets `bytes` of `scratch`: the gradient in oneDNN's order, and from `scratchpad` on,
// oneDNN's own. This borrows the task and the call. The caller frees the result even on failure.
dnnl_status_t shards_new(Shards **made, const Task *task, const Call *call, dnnl_engine_t engine,
                         char *scratch, size_t bytes, size_t scratchpad);
void shards_free(Shards *shards);

// Leaves the sum at the start of the scratch.
dnnl_status_t shards_run(const Shards *shards);
