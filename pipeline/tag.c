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

static bool update_overlap(Db *db, Dataset *dataset, Error *error)
{
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
        if (photo->revision && g_strcmp0(photo->estimators[SHARE_OVERLAP], overlap_estimator) != 0)
            g_ptr_array_add(stale, photo);
    if (stale->len == 0)
        return true;
    if (!parallel_run(estimate_overlap, stale->pdata, (int)stale->len, "Overlap", NULL, error) ||
        !db_begin(db, error))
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

static bool update_occlusion(Db *db, Dataset *dataset, Progress *progress, Error *error)
{
    enum { PHOTOS_A_COMMIT = 512 }; // so that an interrupted run has lost little
    const char *name = occlusion_estimator_name();
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
        if (photo->revision && photo->state != STATE_MISSING && photo->state != STATE_BROKEN &&
            g_strcmp0(photo->estimators[SHARE_OCCLUSION], name) != 0)
            g_ptr_array_add(stale, photo);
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
            if (g_strcmp0((*photo)->estimators[SHARE_OCCLUSION], name) != 0)
                continue;
            db_store_estimates(db, *photo, SHARE_OCCLUSION, name);
            db_store_estimates(db, *photo, SHARE_BEHIND, name);
        }
        if (!db_commit(db, error))
            return false;
    }
    limited_notes_end(&judging.unread);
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
    if (!update_overlap(db, dataset, error) || !update_occlusion(db, dataset, progress, error))
        return false;
    sort_into_subsets(dataset);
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
