#include "dataset/open.h"

#include "db/census.h"
#include "ingest/ingest.h"
#include "experiment/runs/samples.h"
#include "occlusion/update.h"

Db *refresh_open(const char *db_path, Progress *progress, Error *error)
{
    g_autoptr(Db) db = db_open(db_path, DB_EXISTING, error);
    IngestChanges changes;
    int counts[STATE_COUNT];
    if (!db || !ingest(db, &(IngestRequest){0}, &changes, progress, error) ||
        !db_count_states(db, counts, error))
        return NULL;
    g_autofree char *what = ingest_describe(&changes);
    if (what)
        progress_note(progress, "Since the last ingest: %s.%s", what,
                      changes.set_aside || changes.gone ? " `cit-check` names them." : "");
    // Said every time: a disk that is not mounted would otherwise shrink a training set in silence.
    if (counts[STATE_MISSING] && !changes.gone)
        progress_note(progress, "Photos that are missing, and left out: %d.",
                      counts[STATE_MISSING]);
    // Their owner has worked on them, and may well take them for labelled.
    if (counts[STATE_IN_PROGRESS])
        progress_note(progress, "Photos that are in progress, and not labelled until accepted: %d.",
                      counts[STATE_IN_PROGRESS]);
    return g_steal_pointer(&db);
}

// Also said every time, since the labels may be on a disk of their own.
static void note_lost_labels(const Dataset *dataset, Progress *progress)
{
    int lost = 0;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        lost += photo->part != PART_NONE &&
                (photo->state == STATE_UNLABELLED || photo_awaits_acceptance(photo) ||
                 photo->state == STATE_BROKEN);
    if (lost)
        progress_note(
            progress,
            "Photos of the split that have lost their labels or are broken, and left out: %d.",
            lost);
}

bool refresh_subsets(Db *db, Dataset *dataset, Progress *progress, Error *error)
{
    note_lost_labels(dataset, progress);
    return tag_update(db, dataset, progress, error);
}

Dataset *refresh_snapshot(Db *db, Progress *progress, Error *error)
{
    g_autoptr(Dataset) dataset = dataset_load(db, error);
    return dataset && refresh_subsets(db, dataset, progress, error) ? g_steal_pointer(&dataset)
                                                                    : NULL;
}

static GPtrArray *photos_of_any_subset(PhotoFilter filter, const Dataset *dataset, Error *error)
{
    filter.subsets = 0;
    return photo_filter_apply(&filter, dataset, error);
}

static Dataset *load_and_tag(Db *db, const PhotoFilter *needed, int *put_off, Progress *progress,
                             Error *error)
{
    g_autoptr(Dataset) dataset = dataset_load(db, error);
    if (!dataset)
        return NULL;
    note_lost_labels(dataset, progress);
    g_autoptr(GPtrArray) photos = needed ? photos_of_any_subset(*needed, dataset, error) : NULL;
    if ((needed && !photos) || !tag_as_needed(db, dataset, photos, put_off, progress, error))
        return NULL;
    return g_steal_pointer(&dataset);
}

Dataset *refresh_without_shares(Db *db, Progress *progress, Error *error)
{
    return load_and_tag(db, NULL, &(int){0}, progress, error);
}

Dataset *refresh_as_needed(Db *db, const PhotoFilter *needed, Progress *progress, Error *error)
{
    int put_off = 0;
    Dataset *dataset = load_and_tag(db, needed, &put_off, progress, error);
    if (dataset && put_off)
        progress_note(progress,
                      "Photos whose occlusion is not estimated yet: %d. `cit-tag` does it.",
                      put_off);
    return dataset;
}

bool refresh_check_present(const Dataset *dataset, Part part, Error *error)
{
    int missing = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        if (labelled_in(photo, part))
            return true;
        missing += photo->state == STATE_MISSING && (part == PART_NONE || photo->part == part);
    }
    return !missing ||
           fail(error, "the photos are missing; mount their disk or, if they have moved, "
                       "name their new folder to `cit-ingest`");
}
