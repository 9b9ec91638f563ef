#include "pipeline/tag.h"

#include "annotate/folders.h"
#include "annotate/occlusion.h"
#include "annotate/overlap.h"
#include "annotate/subset.h"
#include "base/note_limit.h"
#include "base/parallel.h"
#include "base/paths.h"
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

static void sort_into_subsets(Dataset *dataset)
{
    folders_weigh_flags(dataset);
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
        photo->subset = photo->revision && photo->given_subset == SUBSET_NONE
                            ? subset_of(photo->fruit, photo->fruit_count, dataset->settings)
                            : photo->given_subset;
    folders_give_subsets(dataset);
}

bool tag_update(Db *db, Dataset *dataset, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) backlog = occlusion_backlog(dataset);
    if (!update_overlap(db, dataset, error) || !update_occlusion(db, backlog, progress, error))
        return false;
    sort_into_subsets(dataset);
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
    sort_into_subsets(dataset);
    for (Photo *photo = dataset->photos; photo < end; photo++)
        if (lacks_occlusion(photo) && subset_is_open(photo))
            photo->subset = SUBSET_NONE;
    return true;
}

// Marks the photos whose paths start as `stored` does, which are a run of the sorted photos.
static bool mark_within(const Dataset *dataset, const char *stored, bool *marked)
{
    const char *prefix = g_str_equal(stored, ".") ? "" : stored;
    int first = 0;
    for (int end = dataset->photo_count; first < end;) {
        const int middle = first + (end - first) / 2;
        if (strcmp(dataset->photos[middle].path, prefix) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    bool found = false;
    for (int i = first;
         i < dataset->photo_count && g_str_has_prefix(dataset->photos[i].path, prefix); i++)
        if (path_is_within(dataset->photos[i].path, stored))
            found = marked[i] = true;
    return found;
}

GPtrArray *tag_pick_photos(const Db *db, const Dataset *dataset, const GPtrArray *paths,
                           const PhotoFilter *filter, Error *error)
{
    g_autoptr(GPtrArray) passed = photo_filter_apply(filter, dataset, error);
    if (!passed || paths->len == 0)
        return g_steal_pointer(&passed);
    g_autofree bool *marked = g_new0(bool, dataset->photo_count);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *stored = db_stored_path(db, path);
        // A shell's * names the label files too.
        const bool is_label = g_ascii_strcasecmp(path_extension(path), "xml") == 0;
        if (!mark_within(dataset, stored, marked) && !is_label) {
            error_set(error, ERROR_FAILURE,
                      "%s: no photo of the dataset is there; `cit-list` shows their paths", path);
            return NULL;
        }
    }
    GPtrArray *picked = g_ptr_array_new();
    for (guint i = 0; i < passed->len; i++)
        if (marked[(Photo *)passed->pdata[i] - dataset->photos])
            g_ptr_array_add(picked, passed->pdata[i]);
    return picked;
}

static bool store_thresholds(Db *db, Settings *stored, const TagRequest *request, Error *error)
{
    if (!request->hidden_from && !request->severe_above && !request->severe_fraction)
        return true;
    const Settings settings = {
        request->hidden_from ? request->hidden_from : stored->hidden_from,
        request->severe_above ? request->severe_above : stored->severe_above,
        request->severe_fraction ? request->severe_fraction : stored->severe_fraction,
    };
    if (settings.hidden_from > settings.severe_above)
        return fail_usage(error,
                          "a fruit would be hidden from %g%% but severely so above %g%%; "
                          "--hidden-from must not be above --severe-above",
                          100 * settings.hidden_from, 100 * settings.severe_above);
    *stored = settings;
    db_store_settings(db, settings);
    return true;
}

static bool store_request(Db *db, Dataset *dataset, const TagRequest *request,
                          const GPtrArray *picked, TagChanges *changes, Progress *progress,
                          Error *error)
{
    for (guint i = 0; i < request->tables->len; i++)
        if (!given_read_table(db, dataset, request->tables->pdata[i], changes, progress, error))
            return false;
    if (request->assignments->len && picked->len == 0)
        return fail(error, "no photo fits these paths and filters, so nothing was set");
    for (guint i = 0; i < request->assignments->len; i++)
        if (!given_assign(db, request->assignments->pdata[i], picked, changes, error))
            return false;
    return store_thresholds(db, &dataset->settings, request, error);
}

bool tag_apply(Db *db, Dataset *dataset, const TagRequest *request, const GPtrArray *picked,
               TagChanges *changes, Progress *progress, Error *error)
{
    if (!db_begin(db, error))
        return false;
    if (!store_request(db, dataset, request, picked, changes, progress, error)) {
        db_rollback(db);
        return false;
    }
    sort_into_subsets(dataset);
    return db_commit(db, error);
}
