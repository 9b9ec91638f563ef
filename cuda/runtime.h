// Errors and memory of the CUDA runtime.
#pragma once

#include "base/error.h"

#include <cuda_runtime_api.h>

// Turns a status into an error. Running out of memory is ERROR_MEMORY.
bool cuda_ok(cudaError_t status, const char *doing, Error *error);

// For calls that release something, whose failure no caller could act on: it is only logged.
void cuda_released(cudaError_t status);

// Copies at this point of the stream, and waits for it.
bool copy_and_wait(cudaStream_t stream, void *to, const void *from, size_t bytes,
                   enum cudaMemcpyKind kind, Error *error);

// Allocations that are freed together. It starts as zeros.
typedef struct {
    GSList *on_device, *pinned;
} Pool;

// Both are aligned to 256 bytes, not cleared, and never NULL but on failure.
void *pool_device(Pool *pool, size_t bytes, Error *error);
void *pool_pinned(Pool *pool, size_t bytes, Error *error);
// Device memory that the stream clears first.
void *pool_zeros(Pool *pool, size_t bytes, cudaStream_t stream, Error *error);

// No queued work may still need the memory.
void pool_clear(Pool *pool);
