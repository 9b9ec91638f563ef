#include "occlusion/update.h"

#include "occlusion/folders.h"
#include "occlusion/estimate.h"
#include "occlusion/overlap.h"
#include "occlusion/subset.h"
#include "base/note_limit.h"
#include "base/parallel.h"
#include "db/tags.h"

// A new name makes every dataset compute its overlaps afresh.
static const char overlap_estimator[] = "ellipses 1";

static bool estimate_overlap(void *photos, int index, Error *error)
{
    (void)error;
    Photo *photo = ((Photo **)photos)[index];
    g_autofree Box *boxes = g_new(Box, photo->fruit_count);
    g_autofree double *shares = g_new(double, photo->fruit_count);
    for (int i = 0; i < photo->fruit_count; i++)
        boxes[i] = photo->fruit[i].box;
    overlap_shares(boxes, photo->fruit_count, shares);
    for (int i = 0; i < photo->fruit_count; i++)
        photo->fruit[i].estimated[SHARE_OVERLAP] = shares[i];
    photo->estimators[SHARE_OVERLAP] = overlap_estimator;
    return true;
}

// With no `db` the shares are not stored.
static bool update_overlap(Db *db, Dataset *dataset, Error *error)
{
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
        if (photo->revision && g_strcmp0(photo->estimators[SHARE_OVERLAP], overlap_estimator) != 0)
            g_ptr_array_add(stale, photo);
    if (stale->len == 0)
        return true;
    if (!parallel_run(estimate_overlap, stale->pdata, (int)stale->len, "Overlap", NULL, error))
        return false;
    if (!db)
        return true;
    if (!db_begin(db, error))
        return false;
    for (guint i = 0; i < stale->len; i++)
        db_store_estimates(db, stale->pdata[i], SHARE_OVERLAP, overlap_estimator);
    return db_commit(db, error);
}

typedef struct {
    OcclusionJudge *judge;
    Photo **photos;
    int count, done;
    LimitedNotes unread;
} Judging;

// A photo that cannot be read keeps its shares unknown, and is tried again next time.
static void judge_photos(Judging *judging, int first, int end)
{
#pragma omp parallel for schedule(dynamic)
    for (int i = first; i < end; i++) {
        Error cause;
        const bool judged = occlusion_estimate(judging->judge, judging->photos[i], &cause);
#pragma omp critical
        {
            if (!judged)
                limited_note(&judging->unread, "Occlusion is not estimated. %s", cause.message);
            progress_advance(judging->unread.progress, "Tagging",
                             (double)++judging->done / judging->count, NULL);
        }
    }
}

static bool lacks_occlusion(const Photo *photo)
{
    return photo->revision &&
           g_strcmp0(photo->estimators[SHARE_OCCLUSION], occlusion_estimator_name()) != 0;
}

static bool awaits_estimator(const Photo *photo)
{
    return lacks_occlusion(photo) && photo->state != STATE_MISSING && photo->state != STATE_BROKEN;
}

// The caller unrefs the array.
static GPtrArray *occlusion_backlog(const Dataset *dataset)
{
    GPtrArray *backlog = g_ptr_array_new();
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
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
    g_autoptr(OcclusionJudge) judge = occlusion_judge_new(error);
    if (!judge)
        return false;
    Judging judging = {judge, (Photo **)stale->pdata, (int)stale->len,
                       .unread = {.progress = progress}};
    for (int first = 0; first < judging.count; first += PHOTOS_A_COMMIT) {
        const int end = MIN(first + PHOTOS_A_COMMIT, judging.count);
        judge_photos(&judging, first, end);
        if (!db_begin(db, error))
            return false;
        for (Photo **photo = judging.photos + first; photo < judging.photos + end; photo++) {
            if (lacks_occlusion(*photo))
                continue;
            db_store_estimates(db, *photo, SHARE_OCCLUSION, name);
            db_store_estimates(db, *photo, SHARE_BEHIND, name);
        }
        if (!db_commit(db, error))
            return false;
    }
    limited_notes_end(&judging.unread);
    if (!is_small(stale))
        progress_note(progress, "Estimating occlusion took %.1f s. It is done once for each photo.",
                      seconds_now() - started);
    return true;
}

bool tag_update(Db *db, Dataset *dataset, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) backlog = occlusion_backlog(dataset);
    if (!update_overlap(db, dataset, error) || !update_occlusion(db, backlog, progress, error))
        return false;
    subsets_assign(dataset);
    return true;
}

// Whether an estimate could change the photo's subset.
static bool subset_is_open(const Photo *photo)
{
    bool open = false;
    for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count; fruit++)
        open |= occlusion_can_be_judged(fruit->box) && !fruit->difficult &&
                isnan(fruit->given[SHARE_OCCLUSION]);
    return open && !photo_subset_is_given(photo);
}

// Those of `photos` whose subset awaits the estimator. The caller unrefs the array.
static GPtrArray *with_open_subsets(const GPtrArray *photos)
{
    GPtrArray *open = g_ptr_array_new();
    for (guint i = 0; photos && i < photos->len; i++)
        if (awaits_estimator(photos->pdata[i]) && subset_is_open(photos->pdata[i]))
            g_ptr_array_add(open, photos->pdata[i]);
    return open;
}

// All of the backlog if that is quick, else all that decides a subset, else only what is needed.
static GPtrArray *worth_estimating(const Dataset *dataset, const GPtrArray *needed)
{
    g_autoptr(GPtrArray) backlog = occlusion_backlog(dataset);
    if (is_small(backlog))
        return g_steal_pointer(&backlog);
    g_autoptr(GPtrArray) open = with_open_subsets(backlog);
    return is_small(open) ? g_steal_pointer(&open) : with_open_subsets(needed);
}

// Drops an older estimator's values. Returns whether the present one has a fruit to judge.
static bool forget_estimates(Photo *photo)
{
    bool any = false;
    for (Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count; fruit++) {
        fruit->estimated[SHARE_OCCLUSION] = fruit->estimated[SHARE_BEHIND] = NAN;
        any |= occlusion_can_be_judged(fruit->box);
    }
    return any;
}

bool tag_as_needed(Db *db, Dataset *dataset, const GPtrArray *needed, int *put_off,
                   Progress *progress, Error *error)
{
    folders_give_subsets(dataset);
    g_autoptr(GPtrArray) stale = worth_estimating(dataset, needed);
    // Storing overlaps takes longer than computing them, so it waits for a command that may wait.
    if (!update_overlap(is_small(stale) ? NULL : db, dataset, error) ||
        !update_occlusion(db, stale, progress, error))
        return false;
    Photo *end = dataset->photos + dataset->photo_count;
    *put_off = 0;
    for (Photo *photo = dataset->photos; photo < end; photo++)
        *put_off += lacks_occlusion(photo) && forget_estimates(photo) && awaits_estimator(photo);
    subsets_assign(dataset);
    for (Photo *photo = dataset->photos; photo < end; photo++)
        if (lacks_occlusion(photo) && subset_is_open(photo))
            photo->subset = SUBSET_NONE;
    return true;
}
