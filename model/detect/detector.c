#include "model/detect/detector.h"

#include "image/decode.h"
#include "model/contents.h"
#include "model/detect/seams.h"
#include "model/detect/views.h"
#include "model/session.h"

#include <omp.h>

enum {
    MAX_SESSIONS = 16, // one for each shape of input met, the oldest giving way
    ACCELERATOR_BATCH = 16,
    CHUNK_BYTES = 128 << 20, // of scaled photos, decoded together on all cores
    CHUNK_PHOTOS_A_CORE = 16,
};

struct Detector {
    Architecture architecture;
    NetworkSpec spec;
    PhotoScale scale;
    Weights *weights;
    Session sessions[MAX_SESSIONS];
    int sessions_opened;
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
} Look;

Detector *detector_new(Device *device, const Model *model, Error *error)
{
    Weights *weights = detection_weights_new(device, &model->spec, model->values, error);
    if (!weights)
        return NULL;
    Detector *detector = g_new(Detector, 1);
    *detector = (Detector){model->architecture, .spec = {&detector->architecture, model->spec.head},
                           .scale = model->scale, .weights = weights};
    return detector;
}

static void close_sessions(Detector *detector)
{
    for (int i = 0; i < MAX_SESSIONS; i++)
        session_close(&detector->sessions[i]);
}

void detector_free(Detector *detector)
{
    if (!detector)
        return;
    close_sessions(detector);
    weights_free(detector->weights);
    g_free(detector);
}

bool detector_refresh(Detector *detector, const Model *model, Error *error)
{
    return detection_weights_set(detector->weights, &detector->spec, model->values, error);
}

void detector_allow_overflow(Detector *detector)
{
    detector->allows_overflow = true;
}

double detector_setup_seconds(const Detector *detector)
{
    return detector->setup_seconds;
}

// A session for views of this size. Short of memory, it takes fewer than `batch` at a time.
static const Session *session_for(Detector *detector, View view, int batch, Error *error)
{
    for (int i = 0; i < MAX_SESSIONS; i++)
        if (session_takes(&detector->sessions[i], view.width, view.height))
            return &detector->sessions[i];
    Session *session = &detector->sessions[detector->sessions_opened++ % MAX_SESSIONS];
    session_close(session);
    NetworkShape shape = {batch, view.height, view.width, 0};
    if (session_open(session, detector->weights, &detector->spec, shape, error))
        return session;
    if (error->kind != ERROR_MEMORY)
        return NULL;
    close_sessions(detector);
    shape.batch = 1;
    return session_open(session, detector->weights, &detector->spec, shape, error) ? session : NULL;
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
    const Box window = box_transform((Box){0, 0, look.view.width, look.view.height}, scale_x,
                                     scale_y, look.view.left * scale_x, look.view.top * scale_y);
    GArray *guesses = view_guesses_add(look.photo->candidates, window);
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
        if (!(view_answers_for(look.view, x, y) && box_width(box) > 0 && box_height(box) > 0))
            continue;
        for (int c = 0; c < classes; c++) {
            const Detection candidate = {box, c, scores[c]};
            if (scoring ? scores[c] >= lowest : c == best)
                g_array_append_val(guesses, candidate);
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

// Runs `count` looks of one size through the session at once.
static bool run_batch(const Detector *detector, const Session *session, const Look *looks,
                      int count, DetectOptions options, Error *error)
{
    const Device *device = detector->weights->device;
    const Backend *backend = device->backend;
    uint8_t *pixels = backend->stage(session->plan, session->net.photos, error);
    if (!pixels)
        return false;
    const size_t view_bytes = image_bytes(looks->view.width, looks->view.height);
#pragma omp parallel for if (count > 1)
    for (int i = 0; i < count; i++)
        view_copy(&looks[i].photo->image, looks[i].view, pixels + i * view_bytes);
    if (!backend->run(session->plan, error))
        return false;
    const float *decoded = backend->fetch(session->plan, session->net.decoded, error);
    const Tensor *shape = graph_tensor(session->net.graph, session->net.decoded);
    for (int i = 0; decoded && i < count; i++)
        if (!collect(looks[i], decoded + (size_t)i * shape->width * shape->padded, shape,
                     options) &&
            !detector->allows_overflow)
            return fail(error, "the network's numbers overflow (%s); %s", device->description,
                        device->activation_type == TYPE_F16
                            ? "use --device cpu, or cit-detect's --precision fp32"
                            : "its weights are unsound, so train it again");
    return decoded;
}

static bool look_at(Detector *detector, Photo *photos, int count, DetectOptions options,
                    Error *error)
{
    const int tile = options.tile ? options.tile : detector->scale.tile;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Look));
    for (Photo *photo = photos; photo < photos + count; photo++) {
        for (int i = 0; photo->result.ok && i < view_count(&photo->image, tile); i++) {
            const Look look = {photo, view_at(&photo->image, tile, i)};
            g_array_append_val(all, look);
        }
    }
    g_array_sort(all, by_view_size);
    const bool in_batches = detector->weights->device->is_accelerator;
    for (guint done = 0; done < all->len;) {
        const Look *looks = &g_array_index(all, Look, done);
        int alike = 1;
        while (alike < ACCELERATOR_BATCH && done + alike < all->len &&
               by_view_size(looks, looks + alike) == 0)
            alike++;
        // Only two batch sizes, since a GPU has to time its engines anew for each.
        const int batch = in_batches && alike > 1 ? ACCELERATOR_BATCH : 1;
        const double start = seconds_now();
        const Session *session = session_for(detector, looks->view, batch, error);
        detector->setup_seconds += seconds_now() - start;
        if (!session)
            return false;
        alike = MIN(alike, graph_tensor(session->net.graph, session->net.photos)->batch);
        if (!run_batch(detector, session, looks, alike, options, error))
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

bool detector_run(Detector *detector, const char *const *paths, int count, DetectOptions options,
                  PhotoResultSink sink, void *context, Error *error)
{
    const int size = options.size ? options.size : detector->scale.size;
    const int cores = omp_get_max_threads();
    const int fitting = (int)(CHUNK_BYTES / image_bytes(size, size));
    const int chunk = CLAMP(fitting, cores, cores * CHUNK_PHOTOS_A_CORE);
    g_autofree Photo *photos = g_new(Photo, chunk);
    bool ok = true;
    for (int first = 0; ok && first < count; first += chunk) {
        const int taken = MIN(chunk, count - first);
#pragma omp parallel for schedule(dynamic)
        for (int i = 0; i < taken; i++)
            load(&photos[i], paths[first + i], size);
        ok = look_at(detector, photos, taken, options, error);
#pragma omp parallel for schedule(dynamic)
        for (int i = 0; i < taken; i++) {
            if (ok)
                photos[i].result.found =
                    merge_views(photos[i].candidates, detector->spec.head.classes, options.purpose);
            g_array_unref(photos[i].candidates);
            image_clear(&photos[i].image);
        }
        for (int i = 0; ok && i < taken; i++)
            sink(first + i, &photos[i].result, context);
    }
    return ok;
}
