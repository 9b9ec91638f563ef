#include "model/detect/detector.h"

#include "base/memory.h"
#include "image/decode.h"
#include "model/detect/ranges.h"
#include "model/detect/seams.h"
#include "model/detect/session_cache.h"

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
    double setup_seconds;
    bool allows_overflow;
};

typedef struct {
    PhotoResult result;
    Image image;
    GArray *candidates; // of ViewGuesses
} Photo;

typedef struct {
    Photo *photo;
    View view;
    GArray *guesses; // among the photo's candidates
} Look;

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

void detector_allow_overflow(Detector *detector)
{
    detector->allows_overflow = true;
}

double detector_setup_seconds(const Detector *detector)
{
    return detector->setup_seconds;
}

static Look look_new(Photo *photo, View view)
{
    const double scale_x = (double)photo->result.width / photo->image.width;
    const double scale_y = (double)photo->result.height / photo->image.height;
    const Box window = box_transform((Box){0, 0, view.width, view.height}, scale_x, scale_y,
                                     view.left * scale_x, view.top * scale_y);
    return (Look){photo, view, view_guesses_add(photo->candidates, window)};
}

// False if the network has overflowed, which would otherwise pass for a photo with no fruit.
static bool collect(Look look, const float *decoded, const Tensor *shape, DetectOptions options)
{
    const PhotoResult *result = &look.photo->result;
    const double scale_x = (double)result->width / look.photo->image.width;
    const double scale_y = (double)result->height / look.photo->image.height;
    const bool scoring = options.purpose == DETECT_FOR_SCORING;
    const double lowest = scoring ? SCORE_FLOOR : MAX(options.threshold, SCORE_FLOOR);
    const int classes = shape->channels - DECODED_SCORES;
    bool sound = true;
    for (int i = 0; i < shape->width; i++, decoded += shape->padded) {
        const float *scores = decoded + DECODED_SCORES;
        int best = 0;
        for (int c = 1; c < classes; c++)
            best = scores[c] > scores[best] ? c : best;
        sound &= !isnan(scores[best]);
        if (!(scores[best] >= lowest))
            continue;
        Box box = {decoded[DECODED_XMIN], decoded[DECODED_YMIN], decoded[DECODED_XMAX],
                   decoded[DECODED_YMAX]};
        box = box_transform(box, 1, 1, look.view.left, look.view.top);
        const double x = (box.xmin + box.xmax) / 2, y = (box.ymin + box.ymax) / 2;

        box = box_clip(box_transform(box, scale_x, scale_y, 0, 0),
                       (Box){0, 0, result->width, result->height});
        if (!(view_answers_for(look.view, x, y) &&
              MIN(box_width(box), box_height(box)) > THINNEST_BOX))
            continue;
        for (int c = 0; c < classes; c++) {
            const Detection candidate = {box, c, scores[c]};
            if (scoring ? scores[c] >= lowest : c == best)
                g_array_append_val(look.guesses, candidate);
        }
    }
    return sound;
}

static int by_view_size(const void *a, const void *b)
{
    const View *first = &((const Look *)a)->view, *second = &((const Look *)b)->view;
    return first->width != second->width ? first->width - second->width
                                         : first->height - second->height;
}

// Looks of one size, and the network for them.
typedef struct {
    const Detector *detector;
    const Network *net;
    const Look *looks;
    int count, batch;
    DetectOptions options;
} Group;

static int batch_count(const Group *group)
{
    return (group->count + group->batch - 1) / group->batch;
}

static int looks_in_batch(const Group *group, int index)
{
    return MIN(group->batch, group->count - index * group->batch);
}

static bool stage_batch(const Group *group, Plan *plan, int index, Error *error)
{
    const Look *looks = group->looks + index * group->batch;
    const Backend *backend = plan->weights->device->backend;
    uint8_t *pixels = backend->stage(plan, group->net->photos, error);
    const size_t view_bytes = image_bytes(looks->view.width, looks->view.height);
    for (int i = 0; pixels && i < looks_in_batch(group, index); i++)
        view_copy(&looks[i].photo->image, looks[i].view, pixels + i * view_bytes);
    return pixels && (!backend->send || backend->send(plan, error));
}

static bool collect_batch(const Group *group, Plan *plan, int index, Error *error)
{
    const Look *looks = group->looks + index * group->batch;
    const Device *device = plan->weights->device;
    const float *decoded = device->backend->fetch(plan, group->net->decoded, error);
    const Tensor *shape = graph_tensor(plan->graph, group->net->decoded);
    for (int i = 0; decoded && i < looks_in_batch(group, index); i++)
        if (!collect(looks[i], decoded + (size_t)i * shape->width * shape->padded, shape,
                     group->options) &&
            !group->detector->allows_overflow)
            return fail(error, "the network's numbers overflow (%s); %s", device->description,
                        device->activation_type == TYPE_F16
                            ? "use --device cpu, or cit-detect's --precision fp32"
                            : "its weights are unsound, so train it again");
    return decoded;
}

static bool run_batch(void *group, Plan *plan, int index, Error *error)
{
    return stage_batch(group, plan, index, error) &&
           plan->weights->device->backend->run(plan, error) &&
           collect_batch(group, plan, index, error);
}

// Each batch is staged while the device works on the one before.
static bool run_in_turn(const Group *group, Plan *plan, Error *error)
{
    bool ok = stage_batch(group, plan, 0, error);
    for (int i = 0; ok && i < batch_count(group); i++)
        ok = plan->weights->device->backend->run(plan, error) &&
             (i + 1 == batch_count(group) || stage_batch(group, plan, i + 1, error)) &&
             collect_batch(group, plan, i, error);
    return ok;
}

static bool run_group(Detector *detector, const Look *looks, int count, DetectOptions options,
                      Error *error)
{
    const double start = seconds_now();
    const Session *session = session_cache_get(&detector->cache, looks->view, count, error);
    detector->setup_seconds += seconds_now() - start;
    if (!session)
        return false;
    const int batch = graph_tensor(session->net.graph, session->net.photos)->batch;
    Group group = {detector, &session->net, looks, count, batch, options};
    return session->net.graph->one_thread
               ? streams_run(&detector->cache.streams, run_batch, &group, count, error)
               : run_in_turn(&group, session->plan, error);
}

// Photos that go through each step together.
typedef struct {
    Photo *photos;
    int first, count;
} Chunk;

static bool look_at(Detector *detector, Chunk chunk, int tile, DetectOptions options, Error *error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Look));
    for (Photo *photo = chunk.photos; photo < chunk.photos + chunk.count; photo++) {
        for (int i = 0; photo->result.ok && i < view_count(&photo->image, tile); i++) {
            const Look look = look_new(photo, view_at(&photo->image, tile, i));
            g_array_append_val(all, look);
        }
    }
    g_array_sort(all, by_view_size);
    for (guint done = 0; done < all->len;) {
        const Look *looks = &g_array_index(all, Look, done);
        int alike = 1;
        while (done + alike < all->len && by_view_size(looks, looks + alike) == 0)
            alike++;
        if (!run_group(detector, looks, alike, options, error))
            return false;
        done += alike;
    }
    return true;
}

static void load(Photo *photo, const char *path, int size)
{
    *photo = (Photo){.candidates = view_guesses_new()};
    PhotoInfo info = {0};
    photo->result.ok = photo_load(path, size, &photo->image, &info, &photo->result.error);
    photo->result.width = info.width;
    photo->result.height = info.height;
}

// The host's work on the chunks before and after the one that the network looks at.
typedef struct {
    const char *const *paths;
    PhotoScale scale;
    DetectOptions options;
    Chunk behind, seen, ahead;
} Line;

// Beside an accelerator, one thread drives it and the others do the host's work meanwhile.
static bool advance(Detector *detector, const Line *line, Error *error)
{
    const bool beside = detector->cache.weights->device->is_accelerator;
    bool ok = beside || look_at(detector, line->seen, line->scale.tile, line->options, error);
#pragma omp parallel
    {
#pragma omp master
        ok = ok &&
             (!beside || look_at(detector, line->seen, line->scale.tile, line->options, error));
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < line->ahead.count; i++)
            load(&line->ahead.photos[i], line->paths[line->ahead.first + i], line->scale.size);
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < line->behind.count; i++)
            line->behind.photos[i].result.found =
                merge_views(line->behind.photos[i].candidates, detector->spec.head.classes,
                            line->options.purpose);
    }
    for (int i = 0; i < line->seen.count; i++)
        image_clear(&line->seen.photos[i].image);
    return ok;
}

static void chunk_clear(Chunk *chunk)
{
    for (Photo *photo = chunk->photos; photo && photo < chunk->photos + chunk->count; photo++) {
        g_free(photo->result.found.items);
        g_array_unref(photo->candidates);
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

bool detector_run(Detector *detector, const char *const *paths, int count, DetectOptions options,
                  PhotoResultSink sink, void *context, Error *error)
{
    const PhotoScale scale = {options.size ? options.size : detector->scale.size,
                              options.tile ? options.tile : detector->scale.tile};
    if (count > 0 && detector->in_int8 && !detector->cache.ranges &&
        !(detector->cache.ranges =
              ranges_measure(detector->cache.weights, &detector->spec, scale, paths, count, error)))
        return false;
    const int at_once =
        detector_photos_at_once(scale.size, omp_get_max_threads(), detector->free_bytes);
    Line line = {paths, scale, .options = options};
    bool ok = true;
    for (int next = 0; ok && (next < count || line.seen.count || line.behind.count);) {
        const int taken = MIN(at_once, count - next);
        line.ahead = (Chunk){g_new(Photo, taken), next, taken};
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
