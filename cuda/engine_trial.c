#include "cuda/engine_trial.h"

enum { TIMED_RUNS = 3 };

#define TRYING "trying an engine"

// One factor is made small enough for the results to be near 1.
static float noise_size(const Convolution *conv, Slot slot)
{
    const Slot result = convolution_result(conv);
    const double products = (double)convolution_elements(conv, SLOT_Y) / conv->out_channels *
                            (double)convolution_elements(conv, SLOT_WEIGHT);
    const double terms = products / (double)convolution_elements(conv, result);
    return slot == (result == SLOT_WEIGHT ? SLOT_Y : SLOT_WEIGHT) ? (float)(3 / sqrt(terms)) : 1;
}

static bool fill_operands(EngineTrial *trial, Error *error)
{
    const Convolution *conv = trial->conv;
    void **slots = trial->operands.slots;
    Queue queue = {.stream = trial->device->work};
    for (Slot slot = 0; slot < SLOTS; slot++) {
        if (!convolution_uses(conv, WAY_FUSED, slot))
            continue;
        if (!(slots[slot] = pool_device(&trial->pool, convolution_bytes(conv, slot), error)))
            return false;
        launch_noise(&queue, convolution_slot_type(conv, slot), slots[slot],
                     convolution_elements(conv, slot), slot, noise_size(conv, slot));
    }
    trial->addend = slots[SLOT_ADDEND];
    if (conv->in_place)
        slots[SLOT_ADDEND] = slots[convolution_result(conv)];
    if (conv->bias) {
        trial->operands.bias = pool_device(&trial->pool, conv->out_channels * sizeof(float), error);
        if (!trial->operands.bias)
            return false;
        launch_noise(&queue, TYPE_F32, trial->operands.bias, conv->out_channels, SLOT_BIAS, 1);
    }
    return cuda_ok(queue.status, "launching a kernel", error);
}

bool engine_trial_open(EngineTrial *trial, const CudaDevice *device, const Convolution *conv,
                       Error *error)
{
    *trial = (EngineTrial){device, .conv = conv};
    if (!fill_operands(trial, error))
        return false;
    trial->accepted =
        pool_device(&trial->pool, convolution_bytes(conv, convolution_result(conv)), error);
    trial->verdict =
        trial->accepted ? pool_device(&trial->pool, sizeof(TrialVerdict), error) : NULL;
    // No engine is to be blamed for a fault in the work before it.
    return trial->verdict && cuda_ok(cudaStreamSynchronize(device->work), TRYING, error);
}

void engine_trial_clear(EngineTrial *trial)
{
    device_settle(trial->device);
    stopwatch_clear(&trial->watch);
    pool_clear(&trial->pool);
}

// The result starts as NaNs, unless it is to replace the addend. cuDNN does not promise that a
// fused engine may do that, so it is part of the trial.
static bool run_afresh(const EngineTrial *trial, const Step *step, Error *error)
{
    const Slot slot = convolution_result(trial->conv);
    void *result = trial->operands.slots[slot];
    const size_t bytes = convolution_bytes(trial->conv, slot);
    cudaStream_t stream = trial->device->work;
    const cudaError_t status =
        trial->conv->in_place
            ? cudaMemcpyAsync(result, trial->addend, bytes, cudaMemcpyDeviceToDevice, stream)
            : cudaMemsetAsync(result, 0xff, bytes, stream);
    return cuda_ok(status, TRYING, error) && steps_queue(trial->device, step, 1, error);
}

static bool check_result(EngineTrial *trial, bool *overrules, Error *error)
{
    const Slot slot = convolution_result(trial->conv);
    void *const *slots = trial->operands.slots;
    const ResultCheck check = {.conv = *trial->conv,
                               .x = slots[SLOT_X],
                               .weight = slots[SLOT_WEIGHT],
                               .y = slots[SLOT_Y],
                               .addend = trial->addend,
                               .bias = trial->operands.bias,
                               .drop = slots[SLOT_DROP],
                               .result = slots[slot],
                               .rival = trial->has_accepted ? trial->accepted : NULL,
                               .count = convolution_elements(trial->conv, slot),
                               .verdict = trial->verdict};
    Queue queue = {.stream = trial->device->work};
    const size_t head = offsetof(TrialVerdict, sums);
    queue.status = cudaMemsetAsync(trial->verdict, 0, head, queue.stream);
    launch_result_check(&queue, &check);
    g_autofree TrialVerdict *verdict = g_new(TrialVerdict, 1);
    if (!cuda_ok(queue.status, TRYING, error) ||
        !copy_and_wait(queue.stream, verdict, trial->verdict, head, cudaMemcpyDeviceToHost, error))
        return false;
    if (verdict->is_wrong)
        return fail(error, "the engine's result differs from a plain kernel's");
    *overrules = verdict->disputed;
    if (trial->has_accepted && !*overrules)
        return true;
    trial->has_accepted =
        cuda_ok(cudaMemcpyAsync(trial->accepted, check.result, convolution_bytes(trial->conv, slot),
                                cudaMemcpyDeviceToDevice, queue.stream),
                TRYING, error);
    return trial->has_accepted;
}

static bool time_directly(EngineTrial *trial, const Step *steps, double *seconds, Error *error)
{
    return stopwatch_start(&trial->watch, trial->device, error) &&
           steps_queue(trial->device, steps, TIMED_RUNS, error) &&
           stopwatch_stop(&trial->watch, trial->device, seconds, error);
}

// As a CUDA graph, as it will run: the host's time to launch a small kernel would hide the card's.
static bool time_step(EngineTrial *trial, const Step *step, double *seconds, Error *error)
{
    const CudaDevice *device = trial->device;
    Step repeated[TIMED_RUNS];
    for (int i = 0; i < TIMED_RUNS; i++)
        repeated[i] = *step;
    if (device->off[FEATURE_GRAPHS])
        return time_directly(trial, repeated, seconds, error);
    cudaGraphExec_t replay = steps_capture(device, repeated, TIMED_RUNS, error);
    if (!replay)
        return false;
    const bool ok = cuda_ok(cudaGraphLaunch(replay, device->work), "timing", error) &&
                    stopwatch_start(&trial->watch, device, error) &&
                    cuda_ok(cudaGraphLaunch(replay, device->work), "timing", error) &&
                    stopwatch_stop(&trial->watch, device, seconds, error);
    cuda_released(cudaGraphExecDestroy(replay));
    return ok;
}

bool engine_trial_run(EngineTrial *trial, const Engine *engine, bool timed, EngineScore *score,
                      Error *error)
{
    *score = (EngineScore){0};
    Pool pool = {0};
    void *scratch = pool_device(&pool, convolution_scratch_bytes(trial->conv, engine), error);
    if (!scratch)
        return false;
    g_autoptr(Descriptors) packs = descriptors_new();
    const Step step = convolution_step(packs, trial->conv, engine, trial->operands, scratch);
    const bool ok = descriptors_ok(packs, error) && run_afresh(trial, &step, error) &&
                    check_result(trial, &score->overrules, error) &&
                    (!timed || time_step(trial, &step, &score->seconds, error));
    device_settle(trial->device);
    pool_clear(&pool);
    return ok;
}
