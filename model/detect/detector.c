#include "model/detect/detector.h"

#include "base/memory.h"
#include "model/detect/looks.h"
#include "model/detect/ranges.h"
#include "model/detect/seams.h"

#include <omp.h>

enum {
    CHUNK_BYTES = 128 << 20, // of scaled photos, decoded together on all cores
    CHUNK_PHOTOS_A_CORE = 16,
    CHUNK_MEMORY_DIVISOR = 8, // two chunks are held at once, and the network may take half
};

struct Detector {
    Architecture architecture;
    NetworkSpec spec;
    PhotoScale scale;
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
    *detector = (Detector){model->architecture, .spec = {&detector->architecture, model->spec.head},
                           .scale = model->scale, .cache = {weights, .spec = &detector->spec},
                           .free_bytes = memory_available()};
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

bool detector_refresh(Detector *detector, const Model *model, Error *error)
{
    streams_clear(&detector->cache.streams);
    const bool was_int8 = detector->in_int8;
    take_ranges(detector, model);
    if (was_int8 || detector->in_int8)
        session_cache_empty(&detector->cache);
    return detection_weights_set(detector->cache.weights, &detector->spec, model->values, error);
}

double detector_setup_seconds(const Detector *detector)
{
    return detector->cache.setup_seconds;
}

// Photos that go through each step together.
typedef struct {
    ScaledPhoto *photos;
    int first, count;
} Chunk;

static void load(ScaledPhoto *photo, PhotoSource source, int index, int size)
{
    *photo = (ScaledPhoto){.views = view_guesses_new()};
    PhotoInfo info = {0};
    photo->result.ok =
        source.load(source.context, index, size, &photo->image, &info, &photo->result.error);
    photo->result.width = info.width;
    photo->result.height = info.height;
}

// The host's work on the chunks before and after the one that the network looks at.
typedef struct {
    PhotoSource source;
    PhotoScale scale;
    DetectOptions options;
    Chunk behind, seen, ahead;
} Line;

static bool look(Detector *detector, const Line *line, Error *error)
{
    return look_at_photos(&detector->cache, line->seen.photos, line->seen.count, line->scale.tile,
                          line->options, error);
}

// Beside an accelerator, one thread drives it and the others do the host's work meanwhile.
static bool advance(Detector *detector, const Line *line, Error *error)
{
    const bool beside = detector->cache.weights->device->is_accelerator;
    bool ok = beside || look(detector, line, error);
#pragma omp parallel
    {
#pragma omp master
        ok = ok && (!beside || look(detector, line, error));
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < line->ahead.count; i++)
            load(&line->ahead.photos[i], line->source, line->ahead.first + i, line->scale.size);
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < line->behind.count; i++)
            line->behind.photos[i].result.found = merge_views(
                line->behind.photos[i].views, detector->spec.head.classes, line->options.purpose);
    }
    for (int i = 0; i < line->seen.count; i++)
        image_clear(&line->seen.photos[i].image);
    return ok;
}

static void chunk_clear(Chunk *chunk)
{
    for (ScaledPhoto *photo = chunk->photos; photo && photo < chunk->photos + chunk->count;
         photo++) {
        g_free(photo->result.found.items);
        g_array_unref(photo->views);
        image_clear(&photo->image);
    }
    g_free(chunk->photos);
}

int detector_photos_at_once(int size, int cores, size_t free_bytes)
{
    const size_t each = image_bytes(size, size), most = free_bytes / CHUNK_MEMORY_DIVISOR / each;
    const size_t wanted = cores * CLAMP(CHUNK_BYTES / each / cores, 1, CHUNK_PHOTOS_A_CORE);
    return (int)CLAMP(most, 1, wanted);
}

bool detector_run_on(Detector *detector, PhotoSource source, DetectOptions options,
                     PhotoResultSink sink, void *context, Error *error)
{
    const int count = source.count;
    const PhotoScale scale = photo_scale_or(options.size, options.tile, detector->scale);
    if (count > 0 && detector->in_int8 && !detector->cache.ranges &&
        !(detector->cache.ranges = ranges_measure(detector->cache.weights, &detector->spec, scale,
                                                  source, INFINITY, error)))
        return false;
    const int at_once =
        detector_photos_at_once(scale.size, omp_get_max_threads(), detector->free_bytes);
    Line line = {source, scale, .options = options};
    bool ok = true;
    for (int next = 0; ok && (next < count || line.seen.count || line.behind.count);) {
        const int taken = MIN(at_once, count - next);
        line.ahead = (Chunk){g_new(ScaledPhoto, taken), next, taken};
        next += taken;
        ok = advance(detector, &line, error);
        for (int i = 0; ok && i < line.behind.count; i++) {
            sink(line.behind.first + i, &line.behind.photos[i].result, context);
            line.behind.photos[i].result.found.items = NULL;
        }
        chunk_clear(&line.behind);
        line.behind = line.seen;
        line.seen = line.ahead;
    }
    chunk_clear(&line.behind);
    chunk_clear(&line.seen);
    return ok;
}

bool detector_run(Detector *detector, const char *const *paths, int count, DetectOptions options,
                  PhotoResultSink sink, void *context, Error *error)
{
    return detector_run_on(detector, photo_files(paths, count), options, sink, context, error);
}
