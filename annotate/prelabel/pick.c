// Narrows the drafts to those most worth labelling.
#include "annotate/prelabel/sampling.h"
#include "occlusion/folders.h"
#include "base/note_limit.h"
#include "base/parallel.h"
#include "db/splits.h"
#include "ingest/duplicates.h"
#include "annotate/prelabel/steps.h"
#include "split/groups.h"

// The groups that the split would make if the drafts were labelled.
static bool find_groups(const Prelabelling *job, const Duplicates *duplicates, Grouping *grouping,
                        Error *error)
{
    const Dataset *dataset = job->dataset;
    g_auto(SplitSettings) settings = {0};
    g_autofree LeftOut *left_out = g_new0(LeftOut, dataset->photo_count);
    if (!db_load_split(job->db, dataset, &settings, left_out, error))
        return false;
    g_autofree Photo *photos = g_memdup2(dataset->photos, dataset->photo_count * sizeof *photos);
    for (guint i = 0; i < job->drafts->len; i++)
        photos[g_array_index(job->drafts, Draft, i).photo - dataset->photos].state = STATE_LABELLED;
    Dataset labelled = *dataset;
    labelled.photos = photos;
    return grouping_find(&labelled, duplicates->exact, duplicates->near,
                         settings.group_by ? settings.group_by : "", grouping, NULL, error);
}

// Drops earlier picks that still have their pre-labels. A pick for doubt joins train, so it must
// not belong with a photo of val or test.
static void drop_unfit(Prelabelling *job, const int *group, bool for_train, Progress *progress)
{
    const Dataset *dataset = job->dataset;
    g_autofree bool *held_out = g_new0(bool, dataset->photo_count);
    int waiting = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        held_out[group[i]] |= for_train && (photo->part == PART_VAL || photo->part == PART_TEST);
        waiting += photo->pick_round && photo_awaits_acceptance(photo);
    }
    g_autoptr(GArray) fit = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < job->drafts->len; i++) {
        const Photo *photo = g_array_index(job->drafts, Draft, i).photo;
        if (!(photo->pick_round && photo->revision) && !held_out[group[photo - dataset->photos]] &&
            (for_train || !photo->train_only))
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
    OcclusionJudge *judge;
    Subset subset;
    Candidate *candidates;
    LimitedNotes unread;
} Weighing;

// A photo that cannot be read keeps a likelihood of 0.
static bool weigh_candidate(void *context, int index, Error *error)
{
    Weighing *weighing = context;
    const Prelabelling *job = weighing->job;
    if (!next_weigh_subset(weighing->judge, &weighing->candidates[index], job->chosen.threshold,
                           weighing->subset, job->dataset->settings, error)) {
#pragma omp critical
        limited_note(&weighing->unread, "Set aside %s", error->message);
    }
    return true;
}

static bool weigh_subset(Prelabelling *job, Subset subset, Candidate *candidates,
                         Progress *progress, Error *error)
{
    g_autoptr(OcclusionJudge) judge = occlusion_judge_new(error);
    if (!judge)
        return false;
    folders_give_subsets(job->dataset);
    Weighing weighing = {job, judge, subset, candidates, {.progress = progress}};
    const bool weighed = parallel_run(weigh_candidate, &weighing, (int)job->drafts->len,
                                      "Guessing subsets", progress, error);
    limited_notes_end(&weighing.unread);
    job->set_aside += weighing.unread.count;
    return weighed;
}

bool prelabel_pick(const PrelabelRequest *request, Prelabelling *job, Device *device,
                   Progress *progress, Error *error)
{
    const bool by_doubt = !request->at_random, by_subset = request->subset != SUBSET_NONE;
    g_auto(Duplicates) duplicates = duplicates_find(job->dataset);
    g_auto(Grouping) grouping = {0};
    if (!find_groups(job, &duplicates, &grouping, error))
        return false;
    drop_unfit(job, grouping.group, by_doubt, progress);
    if ((by_doubt || by_subset) &&
        !prelabel_detect(job, device,
                         (DetectOptions){DETECT_FOR_COUNTING,
                                         .threshold = DOUBTFUL_FROM * job->chosen.threshold},
                         progress, error))
        return false;

    const int count = (int)job->drafts->len;
    Draft *drafts = (Draft *)job->drafts->data;
    g_autofree Candidate *candidates = g_new(Candidate, count + 1);
    for (int i = 0; i < count; i++)
        candidates[i] = (Candidate){drafts[i].photo, drafts[i].found,
                                    next_doubt(drafts[i].found, job->chosen.threshold), !by_subset};
    if (by_subset && !weigh_subset(job, request->subset, candidates, progress, error))
        return false;
    const Picking picking = {job->dataset,          duplicates.near,    grouping.group,
                             job->chosen.threshold, request->at_random, request->seed};
    g_autoptr(GPtrArray) picks = next_pick(&picking, candidates, count, request->next);

    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint rank = 0; rank < picks->len; rank++) {
        const Candidate *pick = picks->pdata[rank];
        const guint i = (guint)(pick - candidates);
        drafts[i].doubt = by_doubt ? pick->doubt : NAN;
        drafts[i].likelihood = by_subset ? pick->likelihood : NAN;
        g_array_append_val(order, i);
    }
    prelabel_keep_drafts(job, order);
    if ((int)picks->len < request->next)
        progress_note(progress,
                      "Picked %u of the %d. A photo is passed over if it is labelled, picked or "
                      "nearly a copy of one that is%s%s.",
                      picks->len, request->next, by_doubt ? ", or belongs with val or test" : "",
                      by_subset ? ", or shows no sign of that subset" : "");
    return true;
}
