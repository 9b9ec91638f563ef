// What the parts of the harness share.
#pragma once

#include "tests/cuda/harness/standin.h"

#include <cuda_runtime_api.h>
#include <functional>

// Stops the test: the back end did something that CUDA forbids.
[[noreturn]] void harness_misuse(const char *what);
#define REQUIRE(condition) ((condition) ? (void)0 : harness_misuse(#condition))

// Counts a call that may fail, and says whether this one is to.
bool call_fails();

// Queues work that takes `cost` on the stream's clock. It is put off until something waits for it,
// so that a missing wait shows.
void stream_add(cudaStream_t stream, float cost, std::function<void()> work);

// Whether the bytes lie within one allocation of device memory.
bool is_on_device(const void *start, size_t bytes);

// Under ASan, makes the whole allocation that holds `inside` out of bounds, or in bounds again.
void allocation_guard(const void *inside, bool guarded);

// Plays out a kernel: every thread of every block, one at a time.
void grid_run(dim3 blocks, dim3 threads, const std::function<void()> &kernel);
// They suspend the calling thread until the rest of its block, or warp, has come to the same line.
void grid_wait_for_block(int line);
void grid_wait_for_warp(int line);
// Gives each thread of a warp the floats of all: the result has EXCHANGED for each of the 32.
constexpr int EXCHANGED = 12;
const float *grid_exchange(const float *own, int count, int line);

extern uint3 threadIdx, blockIdx;
extern dim3 gridDim;
