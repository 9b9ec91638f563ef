#include "model/detect/detector.h"

#include "base/memory.h"
#include "model/detect/photo_job.h"
#include "model/detect/ranges.h"

#include <omp.h>

enum {
    CHUNK_BYTES = 128 << 20, // of scaled photos, decoded together on all cores
    CHUNK_PHOTOS_A_CORE = 16,
    CHUNK_MEMORY_DIVISOR = 16, // up to five chunks are held, and the network may take half
};

struct Detector {
    Architecture architecture;
    NetworkSpec spec;
    PhotoScale scale;
    ScalePrior prior;
    SessionCache cache;
    bool in_int8;
    size_t free_bytes;
};

static bool uses_int8(const Device *device, const Model *model)
{
    if (device->int8_weight_bits == 0)
        return false;
    const double loss = model->int8_losses[device->int8_weight_bits - FEWEST_WEIGHT_BITS];
    return device->precision == PRECISION_INT8 ||
           (device->precision == PRECISION_AUTO && device->int8_is_faster &&
            loss < INT8_ALLOWED_LOSS);
}

const char *detector_precision(const Device *device, const Model *model)
{
    return type_name(uses_int8(device, model) ? TYPE_Q8 : device->activation_type);
}

static void take_ranges(Detector *detector, const Model *model)
{
    g_clear_pointer(&detector->cache.ranges, g_free);
    detector->in_int8 = uses_int8(detector->cache.weights->device, model);
    if (!detector->in_int8 || !model->ranges)
        return;
    g_autoptr(Graph) params = agyolo_params(&model->spec);
    detector->cache.ranges =
        g_memdup2(model->ranges, graph_range_count(params) * sizeof(ChannelRange));
}

Detector *detector_new(Device *device, const Model *model, Error *error)
{
    Weights *weights = detection_weights_new(device, &model->spec, model->values, error);
    if (!weights)
        return NULL;
    Detector *detector = g_new(Detector, 1);
    *detector = (Detector){
        .architecture = model->architecture,
        .spec = {&detector->architecture, model->spec.head},
        .scale = model->scale,
        .prior = {model_trained_scale(model), model->threshold, model->spec.head.classes},
        .cache = {weights, .spec = &detector->spec},
        .free_bytes = memory_available(),
    };
    take_ranges(detector, model);
    return detector;
}

void detector_free(Detector *detector)
{
    if (!detector)
        return;
    session_cache_empty(&detector->cache);
    weights_free(detector->cache.weights);
    g_free(detector->cache.ranges);
    g_free(detector);
}

bool detector_refresh(Detector *detector, const Model *model, const Weights *trained, Error *error)
{
    streams_clear(&detector->cache.streams);
    detector->prior.threshold = model->threshold;
    const bool was_int8 = detector->in_int8;
    take_ranges(detector, model);
    if (was_int8 || detector->in_int8)
        session_cache_empty(&detector->cache);
    if (trained)
        return detection_weights_follow(detector->cache.weights, &detector->spec, trained, error);
    return detection_weights_set(detector->cache.weights, &detector->spec, model->values, error);
}

double detector_setup_seconds(const Detector *detector)
{
    return detector->cache.setup_seconds;
}

int detector_photos_at_once(int size, int cores, size_t free_bytes)
{
    const size_t each = image_bytes(size, size), most = free_bytes / CHUNK_MEMORY_DIVISOR / each;
    const size_t wanted = cores * CLAMP(CHUNK_BYTES / each / cores, 1, CHUNK_PHOTOS_A_CORE);
    return (int)CLAMP(most, 1, wanted);
}

// Three chunks of photos are under way at once: the host loads the one ahead and merges the one
// behind, and the network sees the one between. Photos that need another pass then wait for a chunk
// of their own.
typedef struct {
    Detector *detector;
    PhotoSource source;
    SearchRules rules;
    GPtrArray *ahead, *seen, *behind, *waiting; // of PhotoJob
    int started;                                // photos
} Pipeline;

static bool infer(const Pipeline *pipeline, Error *error)
{
    g_autofree ScaledPhoto **photos = g_new(ScaledPhoto *, pipeline->seen->len);
    for (guint i = 0; i < pipeline->seen->len; i++)
        photos[i] = &((PhotoJob *)pipeline->seen->pdata[i])->shown;
    return infer_photos(&pipeline->detector->cache, photos, (int)pipeline->seen->len,
                        search_pass_options(&pipeline->rules), error);
}

// Beside an accelerator, one thread drives it and the others do the host's work meanwhile.
static bool advance(const Pipeline *pipeline, Error *error)
{
    const bool beside = pipeline->detector->cache.weights->device->is_accelerator;
    bool ok = beside || infer(pipeline, error);
#pragma omp parallel
    {
#pragma omp master
        ok = ok && (!beside || infer(pipeline, error));
#pragma omp for schedule(dynamic) nowait
        for (guint i = 0; i < pipeline->ahead->len; i++)
            photo_job_begin_pass(pipeline->ahead->pdata[i], pipeline->source);
#pragma omp for schedule(dynamic) nowait
        for (guint i = 0; i < pipeline->behind->len; i++)
            photo_job_end_pass(pipeline->behind->pdata[i]);
    }
    return ok;
}

// How many of the waiting photos fill a chunk; 0 if all of them do not.
static guint full_chunk(const Pipeline *pipeline)
{
    int largest = 1;
    for (guint i = 0; i < pipeline->waiting->len; i++) {
        largest = MAX(largest, photo_job_largest_side(pipeline->waiting->pdata[i]));
        const guint fitting =
            detector_photos_at_once(largest, omp_get_max_threads(), pipeline->detector->free_bytes);
        if (i + 1 >= fitting)
            return MAX(i, fitting);
    }
    return 0;
}

static void fill_ahead(Pipeline *pipeline)
{
    const int left = pipeline->source.count - pipeline->started;
    const guint full = full_chunk(pipeline), again = full || left ? full : pipeline->waiting->len;
    for (guint i = 0; i < again; i++)
        g_ptr_array_add(pipeline->ahead, g_ptr_array_steal_index(pipeline->waiting, 0));
    const int at_once =
        detector_photos_at_once(search_first_scale(&pipeline->rules).size, omp_get_max_threads(),
                                pipeline->detector->free_bytes);
    for (int i = 0; !again && i < MIN(at_once, left); i++)
        g_ptr_array_add(pipeline->ahead, photo_job_new(pipeline->started++, &pipeline->rules));
}

static bool empty_behind(const Pipeline *pipeline, PhotoResultSink sink, void *context,
                         Error *error)
{
    while (pipeline->behind->len) {
        PhotoJob *job = g_ptr_array_steal_index(pipeline->behind, 0);
        if (!job->pass.scale.size) {
            sink(job->index, &job->shown.result, context);
            job->shown.result.found.items = NULL;
            photo_job_free(job);
            continue;
        }
        g_ptr_array_add(pipeline->waiting, job);
        if (job->pass.scale.size > MAX_SIZE)
            return fail_usage(error,
                              "tiles of %d px would scale a photo of %d x %d to %d px, over the "
                              "limit of %d; use a larger --tile",
                              pipeline->rules.options.tiling, job->shown.result.width,
                              job->shown.result.height, job->pass.scale.size, MAX_SIZE);
    }
    return true;
}

static GPtrArray *jobs_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)photo_job_free);
}

bool detector_run_on(Detector *detector, PhotoSource source, DetectOptions options,
                     PhotoResultSink sink, void *context, Error *error)
{
    g_autoptr(GPtrArray) ahead = jobs_new(), seen = jobs_new(), behind = jobs_new();
    g_autoptr(GPtrArray) waiting = jobs_new();
    Pipeline pipeline = {.detector = detector,
                         .source = source,
                         .rules = {detector->scale, detector->prior, options},
                         .ahead = ahead,
                         .seen = seen,
                         .behind = behind,
                         .waiting = waiting};
    SessionCache *cache = &detector->cache;
    if (source.count > 0 && detector->in_int8 && !cache->ranges) {
        cache->ranges =
            ranges_measure(cache->weights, &detector->spec, search_first_scale(&pipeline.rules),
                           source, INFINITY, error);
        if (!cache->ranges)
            return false;
    }
    for (fill_ahead(&pipeline); pipeline.ahead->len + pipeline.seen->len + pipeline.behind->len > 0;
         fill_ahead(&pipeline)) {
        if (!progress_go_on(options.progress, error) || !advance(&pipeline, error) ||
            !empty_behind(&pipeline, sink, context, error))
            return false;
        GPtrArray *emptied = pipeline.behind;
        pipeline.behind = pipeline.seen;
        pipeline.seen = pipeline.ahead;
        pipeline.ahead = emptied;
    }
    return true;
}

bool detector_run(Detector *detector, const char *const *paths, int count, DetectOptions options,
                  PhotoResultSink sink, void *context, Error *error)
{
    return detector_run_on(detector, photo_files(paths, count), options, sink, context, error);
}
