// A stand-in for the calls of the CUDA runtime that the back end makes. It is stricter than a card:
// new memory holds NaNs, work is done as late as the waits allow, and a broken rule stops the test.
#include "tests/cuda/harness/harness.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <sanitizer/asan_interface.h>
#include <vector>

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? atol(text) : otherwise;
}

Standin standin = {(size_t)setting("STANDIN_MEMORY", 8L << 30),
                   (int)setting("STANDIN_CAPABILITY", 86),
                   (Fault)setting("STANDIN_FAULT", FAULT_NONE)};

struct Work {
    float cost;
    std::function<void()> run;
};

struct CUgraph_st {
    std::vector<Work> works;
};

struct CUgraphExec_st {
    std::vector<Work> works;
};

struct CUstream_st {
    std::deque<Work> pending;
    long queued = 0, done = 0;
    double clock = 0; // once all that is queued has run
    std::unique_ptr<CUgraph_st> capture;

    void run_until(long count)
    {
        while (done < count) {
            const Work work = std::move(pending.front());
            pending.pop_front();
            work.run();
            done++;
        }
    }
};

struct CUevent_st {
    bool timed;
    cudaStream_t stream; // null until recorded
    long position;
    double clock;
};

using Allocations = std::map<const char *, size_t>;
static Allocations on_device, pinned;
static size_t used_bytes;
static int captures;

void harness_misuse(const char *what)
{
    fprintf(stderr, "CUDA harness: this must hold: %s\n", what);
    abort();
}

bool call_fails()
{
    return ++standin.calls == standin.failing_call;
}

#define MAY_FAIL(status)                                                                           \
    if (call_fails())                                                                              \
    return status
#define NOT_IN_CAPTURE() REQUIRE(captures == 0)

template <typename Object> static cudaError_t create(Object **object, Object first)
{
    MAY_FAIL(cudaErrorUnknown);
    *object = new Object(std::move(first));
    standin.objects++;
    return cudaSuccess;
}

template <typename Object> static cudaError_t destroy(Object *object)
{
    REQUIRE(object);
    delete object;
    standin.objects--;
    return cudaSuccess;
}

void stream_add(cudaStream_t stream, float cost, std::function<void()> work)
{
    REQUIRE(stream); // the default stream does not wait for the back end's own
    if (stream->capture) {
        stream->capture->works.push_back({cost, std::move(work)});
        return;
    }
    stream->pending.push_back({cost, std::move(work)});
    stream->queued++;
    stream->clock += cost;
}

static const Allocations::value_type *holder(const Allocations &allocations, const void *start,
                                             size_t bytes)
{
    auto next = allocations.upper_bound(static_cast<const char *>(start));
    if (next == allocations.begin())
        return nullptr;
    --next;
    return static_cast<const char *>(start) + bytes <= next->first + next->second ? &*next
                                                                                  : nullptr;
}

bool is_on_device(const void *start, size_t bytes)
{
    return holder(on_device, start, bytes);
}

void allocation_guard(const void *inside, bool guarded)
{
    const auto &[start, bytes] = *holder(on_device, inside, 0);
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    ASAN_POISON_MEMORY_REGION(start, guarded ? bytes : 0);
}

static cudaError_t allocate(Allocations &allocations, void **memory, size_t bytes)
{
    NOT_IN_CAPTURE();
    MAY_FAIL(cudaErrorMemoryAllocation);
    REQUIRE(bytes > 0 && posix_memalign(memory, 256, bytes) == 0);
    allocations[static_cast<char *>(memset(*memory, 0xff, bytes))] = bytes;
    standin.allocations++;
    return cudaSuccess;
}

static cudaError_t release(Allocations &allocations, void *memory)
{
    NOT_IN_CAPTURE();
    REQUIRE(allocations.erase(static_cast<char *>(memory)) == 1);
    free(memory);
    standin.allocations--;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    if (used_bytes + size > standin.memory_bytes)
        return cudaErrorMemoryAllocation;
    const cudaError_t status = allocate(on_device, devPtr, size);
    used_bytes += status == cudaSuccess ? size : 0;
    return status;
}

cudaError_t cudaFree(void *devPtr)
{
    used_bytes -= on_device.at(static_cast<char *>(devPtr));
    return release(on_device, devPtr);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return allocate(pinned, ptr, size);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return release(pinned, ptr);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    MAY_FAIL(cudaErrorUnknown);
    *total = standin.memory_bytes;
    *free = *total - used_bytes;
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    MAY_FAIL(cudaErrorInvalidValue);
    REQUIRE(is_on_device(devPtr, count));
    stream_add(stream, 0, [=] { memset(devPtr, value, count); });
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    MAY_FAIL(cudaErrorInvalidValue);
    REQUIRE(is_on_device(dst, count) == (kind != cudaMemcpyDeviceToHost));
    REQUIRE(is_on_device(src, count) == (kind != cudaMemcpyHostToDevice));
    stream_add(stream, 0, [=] { memcpy(dst, src, count); });
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream)
{
    REQUIRE(width <= dpitch && width <= spitch);
    cudaError_t status = cudaSuccess;
    for (size_t row = 0; row < height && status == cudaSuccess; row++)
        status =
            cudaMemcpyAsync(static_cast<char *>(dst) + row * dpitch,
                            static_cast<const char *>(src) + row * spitch, width, kind, stream);
    return status;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned)
{
    return create(pStream, {});
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    REQUIRE(stream->pending.empty());
    return destroy(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    NOT_IN_CAPTURE();
    stream->run_until(stream->queued);
    return standin.crashed ? cudaErrorIllegalAddress : cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return create(event, {!(flags & cudaEventDisableTiming)});
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return destroy(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    NOT_IN_CAPTURE();
    MAY_FAIL(cudaErrorUnknown);
    *event = {event->timed, stream, stream->queued, stream->clock};
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    NOT_IN_CAPTURE();
    MAY_FAIL(cudaErrorUnknown);
    if (event->stream)
        event->stream->run_until(event->position);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned)
{
    NOT_IN_CAPTURE();
    MAY_FAIL(cudaErrorUnknown);
    if (event->stream)
        stream_add(stream, 0, [mark = *event] { mark.stream->run_until(mark.position); });
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    MAY_FAIL(cudaErrorUnknown);
    REQUIRE(start->timed && end->timed && start->stream && end->stream->done >= end->position);
    *ms = (float)(end->clock - start->clock);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode)
{
    NOT_IN_CAPTURE();
    MAY_FAIL(cudaErrorUnknown);
    stream->capture = std::make_unique<CUgraph_st>();
    captures++;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    REQUIRE(stream->capture);
    const auto capture = std::move(stream->capture);
    captures--;
    return create(pGraph, std::move(*capture));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return destroy(graph);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, unsigned long long)
{
    return create(pGraphExec, {graph->works});
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    return destroy(graphExec);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    MAY_FAIL(cudaErrorUnknown);
    standin.graph_launches++;
    for (size_t i = standin.fault == FAULT_WRONG_REPLAY; i < graphExec->works.size(); i++)
        stream_add(stream, graphExec->works[i].cost, graphExec->works[i].run);
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    MAY_FAIL(cudaErrorUnknown);
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

// They are all the same card.
static int card_count()
{
    return (int)setting("STANDIN_CARDS", 1);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    MAY_FAIL(cudaErrorUnknown);
    *count = card_count();
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device)
{
    MAY_FAIL(cudaErrorUnknown);
    REQUIRE(device >= 0 && device < card_count());
    *prop = {"Stand-in"};
    prop->major = standin.capability / 10;
    prop->minor = standin.capability % 10;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return device >= 0 && device < card_count() ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t)
{
    return "a failure that the test asked for";
}
