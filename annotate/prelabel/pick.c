// Narrows the drafts to the photos to label next.
#include "annotate/prelabel/sampling.h"
#include "annotate/prelabel/steps.h"
#include "base/note_limit.h"
#include "base/parallel.h"
#include "db/splits.h"
#include "ingest/duplicates.h"
#include "split/groups.h"
#include "split/overlaps.h"

// The groups that a split would have once the drafts were labelled.
static bool group_drafts(const Prelabelling *job, const Split *split, const Duplicates *duplicates,
                         Grouping *grouping, Progress *progress, Error *error)
{
    const Dataset *dataset = job->dataset;
    g_autofree bool *drafted = g_new0(bool, dataset->photo_count);
    for (guint i = 0; i < job->drafts->len; i++)
        drafted[g_array_index(job->drafts, Draft, i).photo - dataset->photos] = true;
    const GroupingRequest request = {split, duplicates, split->settings.group_by, drafted};
    return grouping_find(&request, grouping, progress, error);
}

// By photo: whether it shares a group with val or test.
static bool *find_held_out(const Split *split, const int *group)
{
    const int count = split->dataset->photo_count;
    g_autofree bool *by_group = g_new0(bool, count);
    for (int i = 0; i < count; i++)
        by_group[group[i]] |= split->placements[i].part > PART_TRAIN;
    bool *held_out = g_new(bool, count);
    for (int i = 0; i < count; i++)
        held_out[i] = by_group[group[i]];
    return held_out;
}

// Drops earlier picks that still have their pre-labels. `held_out` is given for picks that join
// train only, which must not belong with val or test.
static void drop_unfit(Prelabelling *job, const bool *held_out, Progress *progress)
{
    const Dataset *dataset = job->dataset;
    int waiting = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        waiting += photo->pick_round && photo_awaits_acceptance(photo);
    }
    g_autoptr(GArray) fit = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < job->drafts->len; i++) {
        const Photo *photo = g_array_index(job->drafts, Draft, i).photo;
        const bool barred = held_out ? held_out[photo - dataset->photos] : photo->train_only;
        if (!(photo->pick_round && photo->revision) && !barred)
            g_array_append_val(fit, i);
    }
    prelabel_keep_drafts(job, fit);
    if (waiting)
        progress_note(progress,
                      "Earlier picks that are still to be corrected: %d. `cit-list --state "
                      "prelabelled,in-progress --tag picked` names them.",
                      waiting);
}

typedef struct {
    const Prelabelling *job;
    OcclusionEstimator *estimator;
    Subset subset;
    Candidate *candidates;
    LimitedNotes unread;
} Weighing;

// A photo that cannot be read keeps a likelihood of 0.
static bool weigh_candidate(void *context, int index, Error *error)
{
    Weighing *weighing = context;
    const Prelabelling *job = weighing->job;
    if (!candidate_weigh(weighing->estimator, &weighing->candidates[index], job->chosen.threshold,
                         weighing->subset, job->dataset->settings, error)) {
#pragma omp critical
        limited_note(&weighing->unread, "Set aside %s", error->message);
    }
    return true;
}

static bool weigh_subset(Prelabelling *job, Subset subset, Candidate *candidates,
                         Progress *progress, Error *error)
{
    g_autoptr(OcclusionEstimator) estimator = occlusion_estimator_new(error);
    if (!estimator)
        return false;
    Weighing weighing = {job, estimator, subset, candidates, {.progress = progress}};
    const bool weighed = parallel_run(weigh_candidate, &weighing, (int)job->drafts->len,
                                      "Predicting subsets", progress, error);
    limited_notes_end(&weighing.unread);
    job->set_aside += weighing.unread.count;
    return weighed;
}

bool prelabel_pick(const PrelabelRequest *request, Prelabelling *job, Device *device,
                   Progress *progress, Error *error)
{
    const bool by_subset = request->subset != SUBSET_NONE,
               train_only = picks_join_train_only(request);
    g_autoptr(Split) split = split_load(job->dataset, 0, error);
    if (!split)
        return false;
    g_auto(Duplicates) duplicates = duplicates_stored_or_found(split);
    g_auto(Grouping) grouping = {0};
    if (!group_drafts(job, split, &duplicates, &grouping, progress, error))
        return false;
    g_autofree bool *held_out = train_only ? find_held_out(split, grouping.group) : NULL;
    drop_unfit(job, held_out, progress);
    const DetectOptions options = {DETECT_FOR_COUNTING,
                                   .threshold = LOWEST_SCORE_FRACTION * job->chosen.threshold};
    if (by_subset && !prelabel_detect(job, device, options, progress, error))
        return false;

    const int count = (int)job->drafts->len;
    Draft *drafts = (Draft *)job->drafts->data;
    g_autofree Candidate *candidates = g_new(Candidate, count + 1);
    for (int i = 0; i < count; i++)
        candidates[i] = (Candidate){drafts[i].photo, drafts[i].found, !by_subset};
    if (by_subset && !weigh_subset(job, request->subset, candidates, progress, error))
        return false;
    g_autoptr(GPtrArray) picks = candidates_sample(job->dataset, duplicates.near, grouping.group,
                                                   candidates, count, request->next, request->seed);

    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint rank = 0; rank < picks->len; rank++) {
        const Candidate *pick = picks->pdata[rank];
        const guint i = (guint)(pick - candidates);
        drafts[i].likelihood = by_subset ? pick->likelihood : NAN;
        g_array_append_val(order, i);
    }
    prelabel_keep_drafts(job, order);
    if ((int)picks->len < request->next)
        progress_note(progress,
                      "Picked %u of the %d. A photo is passed over if it is labelled, picked or "
                      "nearly a copy of one that is%s%s.",
                      picks->len, request->next, train_only ? ", or belongs with val or test" : "",
                      by_subset ? ", or shows no sign of that subset" : "");
    return true;
}
