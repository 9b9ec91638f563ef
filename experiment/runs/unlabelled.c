#include "experiment/runs/unlabelled.h"

#include "experiment/runs/leakage.h"
#include "experiment/runs/samples.h"

// A photo that has lost its labels keeps its part. Frames at a video's cut are in no group, but
// show the fruit of both sides.
static bool is_candidate(const Split *split, const Photo *photo)
{
    return (photo->state == STATE_UNLABELLED || photo->state == STATE_PRELABELLED) &&
           part_of(split, photo) <= PART_TRAIN && placement_of(split, photo)->left_out != LEFT_CUT;
}

static bool could_be_scored(const Split *split, const Photo *photo)
{
    return photo->state == STATE_LABELLED || photo->state == STATE_IN_PROGRESS ||
           part_of(split, photo) > PART_TRAIN;
}

bool unlabelled_samples(Db *db, const Dataset *dataset, const Run *run, GArray *samples,
                        Progress *progress, Error *error)
{
    const Photo *photos = dataset->photos;
    const int count = dataset->photo_count;
    g_autoptr(Split) split = split_load(dataset, run->split, error);
    if (!split)
        return false;
    bool any = false;
    for (int i = 0; i < count; i++)
        any |= is_candidate(split, &photos[i]);
    if (!any)
        return true;
    g_autoptr(GArray) pinned = run_load_samples(db, run->id, error);
    g_autofree Ties *ties = pinned ? ties_find(split, run, pinned, progress, error) : NULL;
    if (!ties)
        return false;
    g_autofree bool *in_train = g_new0(bool, count), *view_taken = g_new0(bool, count);
    g_autofree bool *barred = g_new0(bool, count); // by group
    for (guint i = 0; i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        const long photo = dataset_photo(dataset, sample->photo) - photos;
        in_train[photo] = sample->part == PART_TRAIN;
        barred[ties[photo].group] |= !in_train[photo];
        view_taken[ties[photo].view] = true;
    }
    for (int i = 0; i < count; i++)
        barred[ties[i].group] |= could_be_scored(split, &photos[i]) && !in_train[i];
    for (int i = 0; i < count; i++) {
        if (!is_candidate(split, &photos[i]) || barred[ties[i].group] || view_taken[ties[i].view])
            continue;
        view_taken[ties[i].view] = true;
        samples_add(samples, &photos[i], NULL, 0, NULL);
    }
    return true;
}
