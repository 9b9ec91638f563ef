#include "occlusion/update.h"

#include "base/note_limit.h"
#include "db/dataset_loading.h"
#include "db/tags.h"
#include "occlusion/estimate.h"
#include "occlusion/folders.h"
#include "occlusion/overlap.h"
#include "occlusion/subset.h"

typedef struct {
    OcclusionEstimator *estimator;
    Photo **photos;
    int count, done;
    LimitedNotes unread;
} Estimation;

// A photo that cannot be read keeps its fractions unknown, and is tried again next time.
static void estimate_photos(Estimation *estimation, int first, int end)
{
#pragma omp parallel for schedule(dynamic)
    for (int i = first; i < end; i++) {
        if (progress_is_cancelled(estimation->unread.progress))
            continue;
        Error cause;
        Photo *photo = estimation->photos[i];
        const bool estimated = occlusion_estimate(estimation->estimator, photo,
                                                  loading_fruit(photo), photo->fruit_count, &cause);
        for (FractionKind kind = 0; estimated && kind < FRACTION_KINDS; kind++)
            photo->estimators[kind] = occlusion_estimator_name();
#pragma omp critical
        {
            if (!estimated)
                limited_note(&estimation->unread, "Occlusion is not estimated. %s", cause.message);
            progress_advance(estimation->unread.progress, "Tagging",
                             (double)++estimation->done / estimation->count, NULL);
        }
    }
}

static bool lacks_occlusion(const Photo *photo)
{
    return photo->revision &&
           g_strcmp0(photo->estimators[FRACTION_OCCLUSION], occlusion_estimator_name()) != 0;
}

static bool awaits_estimator(const Photo *photo)
{
    return lacks_occlusion(photo) && photo->state != STATE_MISSING && photo->state != STATE_BROKEN;
}

static bool has_fruit_to_judge(const Photo *photo)
{
    for (int i = 0; i < photo->fruit_count; i++)
        if (occlusion_can_be_estimated(photo->fruit[i].box))
            return true;
    return false;
}

// The caller unrefs the array.
static GPtrArray *occlusion_backlog(Dataset *dataset)
{
    GPtrArray *backlog = g_ptr_array_new();
    Photo *photos = loading_photos(dataset);
    for (Photo *photo = photos; photo < photos + dataset->photo_count; photo++)
        if (awaits_estimator(photo))
            g_ptr_array_add(backlog, photo);
    return backlog;
}

// Whether it takes under a fifth of a second on two cores. Work is counted, not timed, so that a
// command's output does not depend on the machine's load.
static bool is_small(const GPtrArray *backlog)
{
    const double pixels_like_a_fruit = 30e3, most_pixels = 100e6;
    double pixels = 0;
    for (guint i = 0; i < backlog->len; i++) {
        const Photo *photo = backlog->pdata[i];
        pixels += (double)photo->width * photo->height + pixels_like_a_fruit * photo->fruit_count;
    }
    return pixels <= most_pixels;
}

static bool update_occlusion(Db *db, const GPtrArray *stale, Progress *progress, Error *error)
{
    enum { PHOTOS_A_COMMIT = 512 }; // so that an interrupted run has lost little
    const char *name = occlusion_estimator_name();
    const double started = seconds_now();
    if (stale->len == 0)
        return true;
    g_autoptr(OcclusionEstimator) estimator = occlusion_estimator_new(error);
    if (!estimator)
        return false;
    Estimation estimation = {estimator, (Photo **)stale->pdata, (int)stale->len,
                             .unread = {.progress = progress}};
    for (int first = 0; first < estimation.count; first += PHOTOS_A_COMMIT) {
        const int end = MIN(first + PHOTOS_A_COMMIT, estimation.count);
        estimate_photos(&estimation, first, end);
        if (!db_begin(db, error))
            return false;
        for (Photo **photo = estimation.photos + first; photo < estimation.photos + end; photo++) {
            if (lacks_occlusion(*photo))
                continue;
            db_store_estimates(db, *photo, name);
        }
        if (!db_commit(db, error) || !progress_go_on(progress, error))
            return false;
    }
    limited_notes_end(&estimation.unread);
    if (!is_small(stale))
        progress_note(progress, "Estimating occlusion took %.1f s. It is done once for each photo.",
                      seconds_now() - started);
    return true;
}

// Drops an older estimator's values, and keeps what the boxes alone settle: a fruit is not
// overlapped if its box is not, and boxes that are too small to judge are taken as they are.
static void start_from_boxes(Photo *photo)
{
    g_autofree Box *boxes = g_new(Box, photo->fruit_count);
    g_autofree double *overlaps = g_new(double, photo->fruit_count);
    for (int i = 0; i < photo->fruit_count; i++)
        boxes[i] = photo->fruit[i].box;
    overlap_fractions(boxes, photo->fruit_count, overlaps);
    const bool settled = !has_fruit_to_judge(photo);
    for (int i = 0; i < photo->fruit_count; i++) {
        double *estimated = loading_fruit(photo)[i].estimated;
        estimated[FRACTION_OCCLUSION] = estimated[FRACTION_BEHIND] = NAN;
        estimated[FRACTION_OVERLAP] = settled || overlaps[i] == 0 ? overlaps[i] : NAN;
    }
}

static void start_all_from_boxes(Dataset *dataset)
{
    Photo *photos = loading_photos(dataset);
    const int count = dataset->photo_count;
#pragma omp parallel for schedule(dynamic, 64) if (count > 256)
    for (int i = 0; i < count; i++)
        if (lacks_occlusion(&photos[i]))
            start_from_boxes(&photos[i]);
}

bool estimate_all(Dataset *dataset, Progress *progress, Error *error)
{
    start_all_from_boxes(dataset);
    g_autoptr(GPtrArray) backlog = occlusion_backlog(dataset);
    if (!update_occlusion(dataset->db, backlog, progress, error))
        return false;
    subsets_assign(dataset);
    return true;
}

// Whether an estimate could change the photo's subset.
static bool subset_is_open(const Photo *photo)
{
    bool open = false;
    for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count; fruit++)
        open |=
            !fruit->difficult &&
            (isnan(fruit_fraction(fruit, FRACTION_OVERLAP)) ||
             (occlusion_can_be_estimated(fruit->box) && isnan(fruit->given[FRACTION_OCCLUSION])));
    return open && !photo_subset_is_given(photo);
}

// Those of the backlog in the `states` whose subset awaits the estimator. The caller unrefs them.
static GPtrArray *with_open_subsets(const GPtrArray *backlog, unsigned states)
{
    GPtrArray *open = g_ptr_array_new();
    for (guint i = 0; i < backlog->len; i++) {
        Photo *photo = backlog->pdata[i];
        if (states >> photo->state & 1 && subset_is_open(photo))
            g_ptr_array_add(open, photo);
    }
    return open;
}

// All of the backlog if that is quick, else all that decides a subset, else only what is needed.
static GPtrArray *worth_estimating(Dataset *dataset, unsigned needed_states)
{
    g_autoptr(GPtrArray) backlog = occlusion_backlog(dataset);
    if (is_small(backlog))
        return g_steal_pointer(&backlog);
    g_autoptr(GPtrArray) open = with_open_subsets(backlog, ~0U);
    return is_small(open) ? g_steal_pointer(&open) : with_open_subsets(backlog, needed_states);
}

bool estimate_as_needed(Dataset *dataset, unsigned needed_states, Progress *progress, Error *error)
{
    start_all_from_boxes(dataset);
    g_autoptr(GPtrArray) stale = worth_estimating(dataset, needed_states);
    if (!update_occlusion(dataset->db, stale, progress, error))
        return false;
    Photo *photos = loading_photos(dataset), *end = photos + dataset->photo_count;
    for (Photo *photo = photos; photo < end; photo++)
        dataset->unestimated += awaits_estimator(photo) && has_fruit_to_judge(photo);
    subsets_assign(dataset);
    for (Photo *photo = photos; photo < end; photo++)
        if (lacks_occlusion(photo) && subset_is_open(photo))
            photo->subset = SUBSET_NONE;
    return true;
}
