// A weight gradient as the sum over equal shares of the batch, one to a thread. oneDNN can divide
// the work itself, but its threads then spin for each other, which takes ten times as long when
// another program has one of the cores.
#pragma once

#include "cpu/call.h"
#include "cpu/task.h"

typedef struct Shares Shares;

// 1 leaves the task to oneDNN's threads: it is no weight gradient, or most threads would idle.
int shares_count(const Task *task);

// `call` is the gradient of one share, made for one thread unless there is only one share. Each
// share gets `bytes` of `scratch`: the gradient in oneDNN's order, and from `scratchpad` on,
// oneDNN's own. This borrows the task and the call. The caller frees the result even on failure.
dnnl_status_t shares_new(Shares **made, const Task *task, const Call *call, dnnl_engine_t engine,
                         char *scratch, size_t bytes, size_t scratchpad);
void shares_free(Shares *shares);

// Leaves the sum at the start of the scratch.
dnnl_status_t shares_run(const Shares *shares);
