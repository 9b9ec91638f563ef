#include "cuda/steps.h"

// A bare convolution must not overwrite the addend that our epilogue has yet to read.
static bool goes_through_scratch(const Convolution *conv, const Engine *engine)
{
    return engine->way == WAY_BARE && conv->in_place;
}

// Scratch memory holds cuDNN's workspace, then such a result.
static size_t workspace_end(const Engine *engine)
{
    return round_up(engine->workspace_bytes, ARENA_ALIGNMENT);
}

size_t convolution_scratch_bytes(const Convolution *conv, const Engine *engine)
{
    return workspace_end(engine) + (goes_through_scratch(conv, engine)
                                        ? convolution_bytes(conv, convolution_result(conv))
                                        : 0);
}

static TensorView result_view(const Convolution *conv, void *data)
{
    const bool forward = conv->op == OP_CONV;
    const int height = forward ? conv->out_height : conv->height;
    const int width = forward ? conv->out_width : conv->width;
    const int channels = forward ? conv->out_channels : conv->channels;
    return (TensorView){.data = data,
                        .type = conv->type,
                        .batch = conv->batch,
                        .height = height,
                        .width = width,
                        .pixels = height * width,
                        .channels = channels,
                        .padded = channels};
}

Step convolution_step(Descriptors *packs, const Convolution *conv, const Engine *engine,
                      Operands operands, void *scratch)
{
    void **written = &operands.slots[convolution_result(conv)], *result = *written;
    if (goes_through_scratch(conv, engine))
        *written = (char *)scratch + workspace_end(engine);
    Step step = {engine,
                 .pack = convolution_pack(packs, conv, engine->way, operands.slots, scratch)};
    if (engine->way != WAY_BARE || !convolution_has_epilogue(conv))
        return step;
    step.launch = launch_elementwise;
    step.task =
        (KernelTask){.node = {OP_ELEMENTWISE, .activation = conv->activation},
                     .type = conv->type,
                     .in = {result_view(conv, *written), [IN_ADDEND] = result_view(
                                                             conv, operands.slots[SLOT_ADDEND])},
                     .out = {result_view(conv, result)},
                     .drop = operands.slots[SLOT_DROP],
                     .bias = operands.bias};
    return step;
}

bool steps_queue(const CudaDevice *device, const Step *steps, int count, Error *error)
{
    for (const Step *step = steps; step < steps + count; step++) {
        if (step->engine &&
            !cudnn_ok(cudnnBackendExecute(device->card.handle, step->engine->plan, step->pack),
                      "running a convolution", error))
            return false;
        Queue queue = {.stream = device->work};
        if (step->launch)
            step->launch(&queue, &step->task);
        if (!cuda_ok(queue.status, "launching a kernel", error))
            return false;
    }
    return true;
}

cudaGraphExec_t steps_capture(const CudaDevice *device, const Step *steps, int count, Error *error)
{
    const char *doing = "recording a CUDA graph";
    if (!cuda_ok(cudaStreamBeginCapture(device->work, cudaStreamCaptureModeThreadLocal), doing,
                 error))
        return NULL;
    const bool queued = steps_queue(device, steps, count, error);
    // The capture must end whatever happened, or the stream would be of no further use.
    Error later;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;
    const bool ok =
        cuda_ok(cudaStreamEndCapture(device->work, &graph), doing, queued ? error : &later) &&
        queued && cuda_ok(cudaGraphInstantiate(&replay, graph, 0), doing, error);
    if (graph)
        cuda_released(cudaGraphDestroy(graph));
    return ok ? replay : NULL;
}

bool stopwatch_start(Stopwatch *watch, const CudaDevice *device, Error *error)
{
    return (watch->start ||
            cuda_ok(cudaEventCreateWithFlags(&watch->start, cudaEventDefault), "timing", error)) &&
           (watch->stop ||
            cuda_ok(cudaEventCreateWithFlags(&watch->stop, cudaEventDefault), "timing", error)) &&
           cuda_ok(cudaEventRecord(watch->start, device->work), "timing", error);
}

bool stopwatch_stop(Stopwatch *watch, const CudaDevice *device, double *seconds, Error *error)
{
    float milliseconds = 0;
    const bool ok =
        cuda_ok(cudaEventRecord(watch->stop, device->work), "timing", error) &&
        cuda_ok(cudaEventSynchronize(watch->stop), "running the network", error) &&
        cuda_ok(cudaEventElapsedTime(&milliseconds, watch->start, watch->stop), "timing", error);
    *seconds = 1e-3 * milliseconds;
    return ok;
}

void stopwatch_clear(Stopwatch *watch)
{
    if (watch->start)
        cuda_released(cudaEventDestroy(watch->start));
    if (watch->stop)
        cuda_released(cudaEventDestroy(watch->stop));
}
