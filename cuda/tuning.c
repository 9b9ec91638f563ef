#include "cuda/tuning.h"

#include "cuda/steps.h"

enum { MAX_TIMED = 8, TIMED_RUNS = 3 }; // engines of each way, and runs of each

// Compiling an engine takes seconds. Below this, a pass over the result costs microseconds.
enum { ELEMENTS_WORTH_COMPILING = 2 << 20 };

// Random operands for one convolution, and the best engine so far.
typedef struct {
    CudaDevice *device;
    const Convolution *conv;
    Pool pool;
    Operands operands;
    void *expected; // the first engine's result
    int *differs;
    Stopwatch watch;
    Engine *best;
    double best_seconds;
} Contest;

// One factor is made small enough for the results to be near 1.
static float noise_size(const Convolution *conv, Slot slot)
{
    const Slot result = convolution_result(conv);
    const double products = (double)convolution_elements(conv, SLOT_Y) / conv->out_channels *
                            (double)convolution_elements(conv, SLOT_WEIGHT);
    const double terms = products / (double)convolution_elements(conv, result);
    return slot == (result == SLOT_WEIGHT ? SLOT_Y : SLOT_WEIGHT) ? (float)(3 / sqrt(terms)) : 1;
}

static void fill(const Contest *contest, Queue *queue, Slot slot)
{
    const Convolution *conv = contest->conv;
    launch_noise(queue, convolution_slot_type(conv, slot), contest->operands.slots[slot],
                 convolution_elements(conv, slot), slot, noise_size(conv, slot));
}

static bool prepare(Contest *contest, Error *error)
{
    const Convolution *conv = contest->conv;
    const Slot result = convolution_result(conv);
    void **slots = contest->operands.slots;
    Queue queue = {.stream = contest->device->work};
    for (Slot slot = 0; slot < SLOTS; slot++) {
        if (!convolution_uses(conv, WAY_FUSED, slot))
            continue;
        slots[slot] = slot == SLOT_ADDEND && conv->in_place
                          ? slots[result]
                          : pool_device(&contest->pool, convolution_bytes(conv, slot), error);
        if (!slots[slot])
            return false;
        fill(contest, &queue, slot);
    }
    if (conv->bias) {
        contest->operands.bias =
            pool_device(&contest->pool, conv->out_channels * sizeof(float), error);
        if (!contest->operands.bias)
            return false;
        launch_noise(&queue, TYPE_F32, contest->operands.bias, conv->out_channels, SLOT_BIAS, 1);
    }
    contest->expected = pool_device(&contest->pool, convolution_bytes(conv, result), error);
    contest->differs = contest->expected ? pool_device(&contest->pool, sizeof(int), error) : NULL;
    return contest->differs && cuda_ok(queue.status, "launching a kernel", error);
}

// cuDNN does not promise that a fused engine may write over its addend, so each is put to the test.
static bool agrees(Contest *contest, const Step *step, Error *error)
{
    const Convolution *conv = contest->conv;
    const Slot result = convolution_result(conv);
    const void *found = contest->operands.slots[result];
    const char *doing = "trying an engine";
    Queue queue = {.stream = contest->device->work};
    fill(contest, &queue, result);
    if (!cuda_ok(cudaMemsetAsync(contest->differs, 0, sizeof(int), queue.stream), doing, error) ||
        !steps_queue(contest->device, step, 1, error))
        return false;
    if (!contest->best &&
        !cuda_ok(cudaMemcpyAsync(contest->expected, found, convolution_bytes(conv, result),
                                 cudaMemcpyDeviceToDevice, queue.stream),
                 doing, error))
        return false;
    launch_compare(&queue, conv->type, contest->expected, found, convolution_elements(conv, result),
                   contest->differs);
    int differs;
    return cuda_ok(queue.status, doing, error) &&
           copy_and_wait(queue.stream, &differs, contest->differs, sizeof differs,
                         cudaMemcpyDeviceToHost, error) &&
           (!differs || fail(error, "an engine gave wrong results"));
}

// As a CUDA graph, as it will run: the host's time to launch a small kernel would hide the card's.
static bool time_step(Contest *contest, const Step *step, double *seconds, Error *error)
{
    const CudaDevice *device = contest->device;
    Step repeated[TIMED_RUNS];
    for (int i = 0; i < TIMED_RUNS; i++)
        repeated[i] = *step;
    cudaGraphExec_t replay = steps_capture(device, repeated, TIMED_RUNS, error);
    if (!replay)
        return false;
    const bool ok = cuda_ok(cudaGraphLaunch(replay, device->work), "timing", error) &&
                    stopwatch_start(&contest->watch, device, error) &&
                    cuda_ok(cudaGraphLaunch(replay, device->work), "timing", error) &&
                    stopwatch_stop(&contest->watch, device, seconds, error);
    cuda_released(cudaGraphExecDestroy(replay));
    return ok;
}

// Fails if the engine is of no use.
static bool try_engine(Contest *contest, const Engine *engine, double *seconds, Error *error)
{
    Pool pool = {0};
    void *scratch = pool_device(&pool, convolution_scratch_bytes(contest->conv, engine), error);
    if (!scratch)
        return false;
    g_autoptr(Descriptors) packs = descriptors_new();
    const Step step = convolution_step(packs, contest->conv, engine, contest->operands, scratch);
    const bool ok = descriptors_ok(packs, error) && agrees(contest, &step, error) &&
                    time_step(contest, &step, seconds, error);
    device_settle(contest->device);
    pool_clear(&pool);
    return ok;
}

static bool enter(Contest *contest, const Offer *offer, Error *error)
{
    g_autoptr(Engine) engine = engine_build(&contest->device->card, offer, error);
    double seconds;
    if (!engine || !try_engine(contest, engine, &seconds, error))
        return false;
    if (!contest->best || seconds < contest->best_seconds) {
        engine_free(contest->best);
        contest->best = g_steal_pointer(&engine);
        contest->best_seconds = seconds;
    }
    return true;
}

// With no engine that works, `error` says why the last one did not.
static void try_way(Contest *contest, Way way, Error *error)
{
    const Convolution *conv = contest->conv;
    g_autoptr(GArray) offers = engine_offers(&contest->device->card, conv, way, error);
    bool may_compile =
        convolution_elements(conv, convolution_result(conv)) >= ELEMENTS_WORTH_COMPILING;
    for (guint i = 0, timed = 0; offers && i < offers->len && timed < MAX_TIMED; i++) {
        const Offer *offer = &g_array_index(offers, Offer, i);
        if (contest->best && (offer->is_fallback || (offer->compiles && !may_compile)))
            continue;
        may_compile &= !offer->compiles; // one is enough
        timed += enter(contest, offer, error);
    }
}

// The cache only saves time, so neither of these reports a failure.
static Engine *load_cached(const CudaDevice *device, const char *path)
{
    char *bytes;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    g_autoptr(GBytes) saved = g_bytes_new_take(bytes, size);
    Error ignored;
    return engine_load(&device->card, saved, &ignored);
}

// Later commands run what they load without a trial, so the saved form must pass one now.
static void cache_best(Contest *contest, const char *path)
{
    const CudaDevice *device = contest->device;
    Error ignored;
    g_autoptr(GBytes) saved = engine_save(contest->best, &ignored);
    g_autoptr(Engine) loaded = saved ? engine_load(&device->card, saved, &ignored) : NULL;
    double seconds;
    if (loaded && try_engine(contest, loaded, &seconds, &ignored) &&
        g_mkdir_with_parents(device->cache_folder, 0700) == 0)
        g_file_set_contents(path, g_bytes_get_data(saved, NULL), (gssize)g_bytes_get_size(saved),
                            NULL);
}

static Engine *hold_contest(CudaDevice *device, const Convolution *conv, const char *cache_path,
                            Error *error)
{
    Contest contest = {device, .conv = conv};
    error_set(error, ERROR_FAILURE, "cuDNN offers no engine");
    if (prepare(&contest, error))
        try_way(&contest, WAY_BARE, error);
    for (Way way = WAY_BARE + 1; contest.best && way < WAYS; way++)
        if (convolution_suits(conv, way))
            try_way(&contest, way, error);
    if (contest.best)
        cache_best(&contest, cache_path);
    // An engine that faults on the card takes the whole context with it.
    if (!cuda_ok(cudaStreamSynchronize(device->work), "trying an engine", error))
        g_clear_pointer(&contest.best, engine_free);
    stopwatch_clear(&contest.watch);
    pool_clear(&contest.pool);
    return contest.best;
}

const Engine *remembered_engine(CudaDevice *device, const Convolution *conv)
{
    g_autofree char *name = convolution_name(conv);
    g_autofree char *path = g_build_filename(device->cache_folder, name, NULL);
    Engine *engine = g_hash_table_lookup(device->engines, name);
    if (!engine && (engine = load_cached(device, path)))
        g_hash_table_insert(device->engines, g_steal_pointer(&name), engine);
    return engine;
}

const Engine *fastest_engine(CudaDevice *device, const Convolution *conv, Error *error)
{
    g_autofree char *name = convolution_name(conv);
    g_autofree char *path = g_build_filename(device->cache_folder, name, NULL);
    Engine *engine = hold_contest(device, conv, path, error);
    if (engine)
        g_hash_table_insert(device->engines, g_steal_pointer(&name), engine);
    else
        error_prefix(error, name);
    return engine;
}
