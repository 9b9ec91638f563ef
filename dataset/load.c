#include "dataset/load.h"

#include "db/dataset_loading.h"
#include "occlusion/folders.h"
#include "occlusion/update.h"
#include "split/split.h"

// Said every time, since the labels may be on a disk that is not mounted.
static bool note_lost_labels(const Dataset *dataset, Progress *progress, Error *error)
{
    g_autoptr(Split) split = split_load(dataset, 0, error);
    if (!split)
        return false;
    int lost = 0;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        lost += part_of(split, photo) != PART_NONE &&
                (photo->state == STATE_UNLABELLED || photo_awaits_acceptance(photo) ||
                 photo->state == STATE_BROKEN);
    if (lost)
        progress_note(
            progress,
            "Photos of the split that have lost their labels or are broken, and left out: %d.",
            lost);
    return true;
}

static bool estimate(Dataset *dataset, LoadDepth depth, Progress *progress, Error *error)
{
    static const unsigned needed_states[] = {
        [LOAD_LABELLED_SUBSETS] = 1U << STATE_LABELLED, [LOAD_SUBSETS] = ~0U};
    dataset->has_subsets = depth >= LOAD_LABELLED_SUBSETS;
    if (depth == LOAD_ESTIMATES)
        return estimate_all(dataset, progress, error);
    return estimate_as_needed(dataset, needed_states[depth], progress, error);
}

Dataset *dataset_load(Db *db, LoadDepth depth, Progress *progress, Error *error)
{
    g_autoptr(Dataset) dataset = db_read_dataset(db, depth > LOAD_PHOTOS, error);
    if (!dataset)
        return NULL;
    folders_give_subsets(dataset);
    if (depth <= LOAD_LABELS)
        return g_steal_pointer(&dataset);
    if (!note_lost_labels(dataset, progress, error) || !estimate(dataset, depth, progress, error))
        return NULL;
    return g_steal_pointer(&dataset);
}

void dataset_note_unestimated(const Dataset *dataset, Progress *progress)
{
    if (dataset->unestimated)
        progress_note(progress,
                      "Photos whose occlusion is not estimated yet: %d. `cit-tag` does it.",
                      dataset->unestimated);
}

static bool has_new_photos(const Split *split)
{
    for (int i = 0; i < split->dataset->photo_count; i++)
        if (awaits_part(split, &split->dataset->photos[i]))
            return true;
    return false;
}

Split *dataset_split(const Dataset *dataset, bool may_make, Progress *progress, Error *error)
{
    g_autoptr(Split) split = split_load(dataset, 0, error);
    if (!split || (split->id ? !has_new_photos(split) : !may_make))
        return g_steal_pointer(&split);
    // The split balances the subsets, which only now are worth waiting for.
    g_autoptr(Dataset) fuller = NULL;
    if (!dataset->has_subsets) {
        fuller = dataset_load(dataset->db, LOAD_LABELLED_SUBSETS, progress, error);
        if (!fuller)
            return NULL;
    }
    if (!split_update(fuller ? fuller : dataset, progress, error))
        return NULL;
    return split_load(dataset, 0, error);
}

bool dataset_check_present(const Split *split, Part part, Error *error)
{
    int missing = 0;
    for (int i = 0; i < split->dataset->photo_count; i++) {
        const Photo *photo = &split->dataset->photos[i];
        if (labelled_in(split, photo, part))
            return true;
        missing +=
            photo->state == STATE_MISSING && (part == PART_NONE || part_of(split, photo) == part);
    }
    return !missing || fail_as(error, ERROR_NOT_FOUND,
                               "the photos are missing; mount their disk or, if they have moved, "
                               "name their new folder to `cit-ingest`");
}
