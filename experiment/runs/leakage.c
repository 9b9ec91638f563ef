#include "experiment/runs/leakage.h"

#include "db/splits.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"
#include "split/groups.h"
#include "split/overlaps.h"

// The weights, where they may have trained on more than the run has pinned. If they are lost, the
// stored detections still say which photos they trained on, but for copies of those.
static Model *weights_with_a_past(const Db *db, const Run *run)
{
    if (run->imported || (run->id && !run->source && !run->starter && !run->self_training))
        return NULL;
    return run_load_model(db, run, &(Error){0});
}

// It only saves time, so a dataset that cannot be written is scored all the same.
static void store_for_next_time(const Split *split, const Grouping *grouping)
{
    Db *db = split->dataset->db;
    Error ignored;
    if (!grouping->overlap || overlaps_are_stored(split) || !db_begin(db, &ignored))
        return;
    overlaps_store(split, grouping->overlap, grouping->near);
    db_commit(db, &ignored);
}

Ties *ties_find(const Split *split, const Run *run, const GArray *pinned, Progress *progress,
                Error *error)
{
    const Dataset *dataset = split->dataset;
    g_auto(Duplicates) duplicates = {0};
    g_auto(Grouping) grouping = {0};
    if (!grouping_for_leaks(split, &duplicates, &grouping, progress, error))
        return NULL;
    store_for_next_time(split, &grouping);
    g_autoptr(Model) weights = weights_with_a_past(dataset->db, run);
    g_autofree bool *copied = copies_in_train(split, duplicates.near, pinned, weights);
    g_autofree bool *group_in_train = g_new0(bool, dataset->photo_count + 1);
    for (int i = 0; i < dataset->photo_count; i++)
        group_in_train[grouping.group[i]] |= copied[i];
    g_autofree int *original = duplicates_unmoved(dataset, duplicates.near);
    Ties *ties = g_new(Ties, dataset->photo_count + 1);
    for (int i = 0; i < dataset->photo_count; i++)
        ties[i] = (Ties){.view = original[i],
                         .group = grouping.group[i],
                         .copied = copied[i],
                         .grouped = group_in_train[grouping.group[i]] &&
                                    split->placements[i].part != PART_TRAIN};
    return ties;
}
