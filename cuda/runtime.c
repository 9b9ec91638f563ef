#include "cuda/runtime.h"

bool cuda_ok(cudaError_t status, const char *doing, Error *error)
{
    if (status == cudaSuccess)
        return true;
    (void)cudaGetLastError(); // or the next call that asks would take it for its own
    if (status == cudaErrorMemoryAllocation)
        return fail_as(error, ERROR_MEMORY,
                       "memory ran out on the GPU while %s; use a smaller size or batch, or close "
                       "other programs that use it",
                       doing);
    return fail(error, "CUDA failed while %s: %s", doing, cudaGetErrorString(status));
}

void cuda_released(cudaError_t status)
{
    Error error;
    if (!cuda_ok(status, "releasing the GPU", &error))
        g_debug("%s", error.message);
}

bool copy_and_wait(cudaStream_t stream, void *to, const void *from, size_t bytes,
                   enum cudaMemcpyKind kind, Error *error)
{
    const bool queued = cuda_ok(cudaMemcpyAsync(to, from, bytes, kind, stream), "copying", error);
    return queued && cuda_ok(cudaStreamSynchronize(stream), "running the network", error);
}

void *pool_device(Pool *pool, size_t bytes, Error *error)
{
    void *memory;
    if (!cuda_ok(cudaMalloc(&memory, MAX(bytes, 1)), "allocating", error))
        return NULL;
    pool->on_device = g_slist_prepend(pool->on_device, memory);
    return memory;
}

void *pool_pinned(Pool *pool, size_t bytes, Error *error)
{
    void *memory;
    if (!cuda_ok(cudaMallocHost(&memory, MAX(bytes, 1)), "pinning host memory", error))
        return NULL;
    pool->pinned = g_slist_prepend(pool->pinned, memory);
    return memory;
}

void *pool_zeros(Pool *pool, size_t bytes, cudaStream_t stream, Error *error)
{
    void *memory = pool_device(pool, bytes, error);
    return memory && cuda_ok(cudaMemsetAsync(memory, 0, bytes, stream), "clearing", error) ? memory
                                                                                           : NULL;
}

void pool_clear(Pool *pool)
{
    for (GSList *link = pool->on_device; link; link = link->next)
        cuda_released(cudaFree(link->data));
    for (GSList *link = pool->pinned; link; link = link->next)
        cuda_released(cudaFreeHost(link->data));
    g_clear_slist(&pool->on_device, NULL);
    g_clear_slist(&pool->pinned, NULL);
}
