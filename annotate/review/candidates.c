#include "annotate/review/candidates.h"

#include "base/files.h"
#include "base/threads.h"
#include "model/detect/files.h"
#include "model/leaves/shipped.h"

#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    PHOTOS_KEPT = 6, // the open and the next one, for three people
    LONGEST_SIDE = 4096,
    BACKGROUND_NICE = 5,
};

struct PreparedPhoto {
    char *file;
    uint64_t hash;
    int width, height;
    GMutex decoding;
    Image image;
    Detections found;
    _Atomic bool detected; // `found` no longer changes
};

struct Preparer {
    GMutex keeping;
    GQueue photos; // the one that was last asked for comes first
    GThreadPool *worker;

    // Only the worker uses these.
    ChosenModel chosen;
    Device *device;
    Detector *detector;
    Progress *progress, stopping;

    GMutex outlining;
    LeafEstimator *estimator;
};

static void prepared_photo_clear(void *pointer)
{
    PreparedPhoto *photo = pointer;
    g_free(photo->file);
    g_mutex_clear(&photo->decoding);
    image_clear(&photo->image);
    g_free(photo->found.items);
}

void prepared_photo_unref(PreparedPhoto *photo)
{
    g_atomic_rc_box_release_full(photo, prepared_photo_clear);
}

const Detections *prepared_candidates(PreparedPhoto *photo)
{
    return photo->detected ? &photo->found : NULL;
}

static bool decode(PreparedPhoto *photo, Error *error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&photo->decoding);
    if (photo->image.pixels)
        return true;
    g_autoptr(GBytes) file = file_read(photo->file, MAX_PHOTO_BYTES, error);
    if (!file)
        return false;
    if (content_hash(file) != photo->hash)
        return fail_usage(error, "%s: it has changed; reload the page", photo->file);
    const int side = MIN(MAX(photo->width, photo->height), LONGEST_SIDE);
    return photo_decode(file, side, &photo->image, &(PhotoInfo){0}, error);
}

static LeafEstimator *shipped_estimator(Error *error)
{
    g_autofree float *values = shipped_leaf_values(error);
    g_autofree ChannelRange *ranges = values ? shipped_leaf_ranges(error) : NULL;
    return ranges ? leaf_estimator_new_int8(values, ranges, error) : NULL;
}

bool preparer_outline(Preparer *preparer, PreparedPhoto *photo, Box box, FruitOutline *outline,
                      Error *error)
{
    if (!decode(photo, error))
        return false;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&preparer->outlining);
    if (!preparer->estimator && !(preparer->estimator = shipped_estimator(error)))
        return false;
    const double across = (double)photo->image.width / photo->width;
    const double down = (double)photo->image.height / photo->height;
    if (!leaf_outline(preparer->estimator, &photo->image, box_transform(box, across, down, 0, 0),
                      outline, error))
        return false;
    outline->whole = box_transform(outline->whole, 1 / across, 1 / down, 0, 0);
    outline->seen = box_transform(outline->seen, 1 / across, 1 / down, 0, 0);
    return true;
}

static void take_found(int index, PhotoResult *result, void *photo)
{
    (void)index;
    ((PreparedPhoto *)photo)->found = result->found;
}

static bool detect(Preparer *preparer, PreparedPhoto *photo, Error *error)
{
    if (!preparer->device && !(preparer->device = device_open("cpu", PRECISION_AUTO, NULL, error)))
        return false;
    if (!preparer->detector &&
        !(preparer->detector = detector_new(preparer->device, preparer->chosen.model, error)))
        return false;
    const DetectOptions options = {DETECT_FOR_SCORING, .progress = &preparer->stopping};
    return detector_run(preparer->detector, (const char *[]){photo->file}, 1,
                        detect_options_searching(options), take_found, photo, error);
}

static PreparedPhoto *first_in_line(Preparer *preparer)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&preparer->keeping);
    for (const GList *each = preparer->photos.head; each; each = each->next)
        if (!prepared_candidates(each->data))
            return g_atomic_rc_box_acquire(each->data);
    return NULL;
}

static void prepare_one(void *token, void *context)
{
    (void)token;
    Preparer *preparer = context;
    g_autoptr(PreparedPhoto) photo = first_in_line(preparer);
    if (!photo)
        return;
    if (!preparer->device) {
        threads_fit_limits();
        setpriority(PRIO_PROCESS, (id_t)gettid(), BACKGROUND_NICE); // of this thread and its team
        omp_set_num_threads(MAX(omp_get_max_threads() - 1, 1));     // a core is left to the page
    }
    // An outline of anything has the photo decoded and the estimator ready for the first click.
    Error error;
    const Box all = {0, 0, MIN(photo->width, CROP_SIDE), MIN(photo->height, CROP_SIDE)};
    const bool ok = preparer_outline(preparer, photo, all, &(FruitOutline){0}, &error) &&
                    (!preparer->chosen.model || detect(preparer, photo, &error));
    if (!ok && error.kind != ERROR_CANCELLED)
        progress_note(preparer->progress, "The model cannot help with a photo: %s", error.message);
    photo->detected = true;
}

Preparer *preparer_new(void)
{
    Preparer *preparer = g_new0(Preparer, 1);
    g_mutex_init(&preparer->keeping);
    g_mutex_init(&preparer->outlining);
    preparer->worker = g_thread_pool_new(prepare_one, preparer, 1, TRUE, NULL);
    return preparer;
}

void preparer_free(Preparer *preparer)
{
    preparer->stopping.cancelled = true;
    g_thread_pool_free(preparer->worker, TRUE, TRUE);
    g_queue_clear_full(&preparer->photos, (GDestroyNotify)prepared_photo_unref);
    g_clear_pointer(&preparer->estimator, leaf_estimator_free);
    g_clear_pointer(&preparer->detector, detector_free);
    g_clear_pointer(&preparer->device, device_close);
    chosen_model_clear(&preparer->chosen);
    g_mutex_clear(&preparer->keeping);
    g_mutex_clear(&preparer->outlining);
    g_free(preparer);
}

void preparer_use_model(Preparer *preparer, ChosenModel *chosen, Progress *progress)
{
    preparer->chosen = *chosen;
    preparer->progress = progress;
    *chosen = (ChosenModel){0};
}

const char *preparer_class(const Preparer *preparer, int class_index)
{
    return preparer->chosen.is_starter ? NULL : model_classes(preparer->chosen.model)[class_index];
}

PreparedPhoto *preparer_ask(Preparer *preparer, const Photo *photo)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&preparer->keeping);
    PreparedPhoto *prepared = NULL;
    for (const GList *each = preparer->photos.head; each; each = each->next) {
        PreparedPhoto *kept = each->data;
        if (kept->hash == photo->hash && g_str_equal(kept->file, photo->file))
            prepared = kept;
    }
    if (!g_queue_remove(&preparer->photos, prepared)) {
        prepared = g_atomic_rc_box_new0(PreparedPhoto);
        prepared->file = g_strdup(photo->file);
        prepared->hash = photo->hash;
        prepared->width = photo->width;
        prepared->height = photo->height;
        g_mutex_init(&prepared->decoding);
        g_thread_pool_push(preparer->worker, preparer, NULL);
    }
    g_queue_push_head(&preparer->photos, prepared);
    if (preparer->photos.length > PHOTOS_KEPT)
        prepared_photo_unref(g_queue_pop_tail(&preparer->photos));
    return g_atomic_rc_box_acquire(prepared);
}
