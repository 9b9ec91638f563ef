#include "experiment/next_step.h"

#include "base/words.h"
#include "db/splits.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"

#define SAMPLE_SIZE 60
#define PICK_A_SAMPLE "`cit-prelabel --next " G_STRINGIFY(SAMPLE_SIZE) "`"

enum { FEWEST_WORTH_SPLITTING = 10 }; // the fewest that 7:2:1 divides

typedef struct {
    int states[STATE_COUNT];
    int awaiting; // photos that a person has yet to label
    int picks;    // those of them that were picked, and have their pre-labels
    int targets;  // fruit that could be trained on
} Counts;

static Counts count_photos(const Split *split)
{
    const Dataset *dataset = split->dataset;
    Counts counts = {0};
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        counts.states[photo->state]++;
        counts.picks += photo->pick_round && photo_awaits_acceptance(photo);
        if (photo->state == STATE_LABELLED && part_of(split, photo) <= PART_TRAIN)
            counts.targets += photo_targets(photo);
    }
    counts.awaiting = counts.states[STATE_PRELABELLED] + counts.states[STATE_UNLABELLED];
    return counts;
}

static char *correct_picks(int picks, const char *then)
{
    return g_strdup_printf("correct the %d picked photo%s left, with `cit-review` or LabelImg%s",
                           picks, picks == 1 ? " that is" : "s that are", then);
}

static const char *towards_labels(const int *states)
{
    if (states[STATE_PRELABELLED] > SAMPLE_SIZE)
        return "correct some pre-labels with `cit-review` or LabelImg; " PICK_A_SAMPLE
               " picks a fair sample";
    if (states[STATE_PRELABELLED])
        return "correct the pre-labels with `cit-review` or LabelImg";
    if (states[STATE_UNLABELLED])
        return "`cit-prelabel`, for boxes to correct; labels kept elsewhere need `cit-ingest "
               "--labels`";
    if (states[STATE_BROKEN] || states[STATE_MISSING])
        return "`cit-check`, to see why photos are not usable";
    if (states[STATE_EXCLUDED])
        return "`cit-screen --undo`, since too few photos are left";
    return states[STATE_LABELLED] ? "`cit-ingest MORE-PHOTOS`, since these are too few to split"
                                  : "`cit-ingest PHOTOS`";
}

static bool needs_labels(const Split *split, const Counts *counts)
{
    const int to_split = counts->awaiting ? FEWEST_WORTH_SPLITTING : PART_COUNT;
    return counts->states[STATE_LABELLED] < (split->id ? 1 : to_split);
}

// Counts the photos whose labels a new run would learn from, and this one did not.
static bool count_unlearnt(Db *db, const Split *split, const Run *run, int *count, Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autoptr(GArray) samples = run_load_samples(db, run->id, error);
    if (!samples)
        return false;
    g_autoptr(GHashTable) learnt = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < samples->len; i++)
        if (g_array_index(samples, RunSample, i).part == PART_TRAIN)
            g_hash_table_add(learnt, &g_array_index(samples, RunSample, i).revision);
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        *count += awaits_part(split, photo) || (labelled_in(split, photo, PART_TRAIN) &&
                                                !g_hash_table_contains(learnt, &photo->revision));
    }
    return true;
}

static void note_scored(const RunPhoto *photo, void *scored)
{
    (void)photo;
    *(bool *)scored = true;
}

static char *after_training(Db *db, const Split *split, const Counts *counts, const Run *run,
                            Error *error)
{
    int unlearnt = 0;
    bool scored = false;
    if (!count_unlearnt(db, split, run, &unlearnt, error) ||
        !run_visit_photos(db, run->id, note_scored, &scored, error))
        return NULL;
    Error lost;
    g_autofree char *weights = run_saved_weights(db, run, &lost);
    if (!weights)
        return g_strdup(lost.message);
    const Part part = part_to_score(split);
    if (!scored && !unlearnt)
        return part == PART_TEST
                   ? g_strdup("`cit-report --by-occlusion`")
                   : g_strdup_printf("`cit-report --by-occlusion --split %s`", PART_NAMES[part]);
    if (counts->picks)
        return correct_picks(counts->picks, "; then `cit-train`");
    if (unlearnt)
        return g_strdup_printf("`cit-train`, since the current run has not learnt from the "
                               "labels of %s",
                               counted(unlearnt, "photo"));
    return g_strconcat("`cit-detect PHOTOS`, to use the run",
                       counts->awaiting ? "; to improve it, " PICK_A_SAMPLE : "", NULL);
}

char *next_step(Db *db, const Split *split, Error *error)
{
    const Counts counts = count_photos(split);
    g_autoptr(Run) run = NULL, unfinished = NULL;
    if (!run_find(db, RUN_CURRENT, NULL, &run, error) ||
        !run_find(db, RUN_UNFINISHED, NULL, &unfinished, error))
        return NULL;
    if (counts.states[STATE_IN_PROGRESS] && !counts.picks)
        return g_strdup_printf(
            "finish the %s in progress with `cit-review`, where Space accepts one",
            counted(counts.states[STATE_IN_PROGRESS], "photo"));
    if (needs_labels(split, &counts))
        return counts.picks ? correct_picks(counts.picks, "")
                            : g_strdup(towards_labels(counts.states));
    if (!counts.targets && !run)
        return g_strdup("draw or correct boxes with `cit-review`, since no fruit is labelled for "
                        "training");
    if (unfinished && (!run || unfinished->id > run->id))
        return g_strdup("`cit-train --resume`");
    if (run && !run->imported && !run->built_in)
        return after_training(db, split, &counts, run, error);
    if (counts.picks)
        return correct_picks(counts.picks, "; then `cit-train`");
    if (!split->id)
        return g_strdup("`cit-check` to look for problems, then `cit-split --ratio 7:2:1`");
    return g_strdup(run ? "`cit-report --by-occlusion`, or `cit-train` for a run of your own"
                        : "`cit-train`");
}
