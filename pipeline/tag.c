#include "pipeline/tag.h"

#include "annotate/overlap.h"
#include "annotate/subset.h"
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

static bool update_estimates(Db *db, Dataset *dataset, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
        if (photo->revision && g_strcmp0(photo->estimators[SHARE_OVERLAP], overlap_estimator) != 0)
            g_ptr_array_add(stale, photo);
    if (stale->len == 0)
        return true;
    if (!parallel_run(estimate_overlap, stale->pdata, (int)stale->len, "Tagging", progress,
                      error) ||
        !db_begin(db, error))
        return false;
    for (guint i = 0; i < stale->len; i++)
        db_store_estimates(db, stale->pdata[i], SHARE_OVERLAP, overlap_estimator);
    return db_commit(db, error);
}

bool tag_update(Db *db, Dataset *dataset, Progress *progress, Error *error)
{
    if (!update_estimates(db, dataset, progress, error))
        return false;
    for (Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count; photo++)
        if (photo->revision && photo->given_subset == SUBSET_NONE)
            photo->subset = subset_of(photo->fruit, photo->fruit_count, dataset->settings);
    return true;
}
