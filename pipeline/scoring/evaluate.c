#include "pipeline/scoring/evaluate.h"

#include "ingest/duplicates.h"
#include "pipeline/refresh.h"
#include "pipeline/runs/runs.h"
#include "pipeline/runs/samples.h"
#include "pipeline/scoring/sightings.h"
#include "split/groups.h"

// Some photos, matched. The arrays are in the same order.
typedef struct {
    GPtrArray *photos;
    GArray *samples;
    Detections *found;
    Matches *matches;
} Matched;

static void matched_clear(Matched *matched)
{
    g_clear_pointer(&matched->matches, matches_free);
    g_clear_pointer(&matched->samples, g_array_unref);
    g_clear_pointer(&matched->photos, g_ptr_array_unref);
    g_clear_pointer(&matched->found, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matched, matched_clear)

// An Evaluation, and all that it borrows.
typedef struct {
    Evaluation result;
    Run *run;
    Sightings sightings;
    bool *copied; // by the dataset's photo: train holds a copy
    Matched matched;
    int64_t *groups;
} Scoring;

static int by_tie_rank(const void *a, const void *b)
{
    return (*(const Sighting *const *)a)->tie_rank - (*(const Sighting *const *)b)->tie_rank;
}

static Matched match_sightings(const Scoring *scoring, const GPtrArray *sightings)
{
    Matched matched = {g_ptr_array_new(), samples_new(), g_new(Detections, sightings->len + 1),
                       NULL};
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *one = sightings->pdata[i];
        samples_add(matched.samples, one->photo, one->photo->fruit, one->photo->fruit_count, NULL);
        g_ptr_array_add(matched.photos, (Photo *)one->photo);
        matched.found[i] = one->found;
    }
    matched.matches =
        matches_by(scoring->result.protocol, (Sample *)matched.samples->data, matched.found,
                   (int)sightings->len, scoring->result.dataset->class_count);
    return matched;
}

// Makes `matched` the evaluation's photos, and takes it.
static void take_matched(Scoring *scoring, Matched matched)
{
    matched_clear(&scoring->matched);
    scoring->matched = matched;
    Evaluation *result = &scoring->result;
    result->photos = (const Photo *const *)matched.photos->pdata;
    result->samples = (const Sample *)matched.samples->data;
    result->found = matched.found;
    result->matches = matched.matches;
    result->count = (int)matched.photos->len;
    if (result->threshold_source == THRESHOLD_FROM_SCORED)
        result->threshold = matches_smoothed_threshold(matched.matches);
}

// Matches the part's photos that can fairly be scored, and counts the others in `tally`.
static Matched match_part(const Scoring *scoring, Part part, Evaluation *tally)
{
    const Dataset *dataset = scoring->result.dataset;
    g_autoptr(GPtrArray) fair = g_ptr_array_new();
    for (int i = 0; i < dataset->photo_count; i++) {
        Sighting *sighting = &scoring->sightings.of_photo[i];
        if (!labelled_in(sighting->photo, part))
            continue;
        if (sighting->photo->part != PART_TRAIN && (sighting->trained_on || scoring->copied[i]))
            tally->leaked++;
        else if (!sighting->detected)
            tally->undetected++;
        else
            g_ptr_array_add(fair, sighting);
    }
    g_ptr_array_sort(fair, by_tie_rank); // stable, and the dataset is ordered by path
    for (guint i = 0; i < fair->len; i++) {
        const Sighting *sighting = fair->pdata[i];
        tally->of_train += sighting->photo->part == PART_TRAIN;
        tally->relabelled += sighting->revision && sighting->revision != sighting->photo->revision;
    }
    return match_sightings(scoring, fair);
}

static void tune_threshold(Scoring *scoring)
{
    g_auto(Matched) val = match_part(scoring, PART_VAL, &(Evaluation){0});
    scoring->result.threshold = matches_best_threshold(val.matches);
    if (!(score_slice(val.matches, (Slice){0}, scoring->result.threshold).recall > 0))
        scoring->result.threshold_source = THRESHOLD_DEFAULT;
}

// The split's groups or, if any photo has none, those that a default split would make.
static bool find_groups(Scoring *scoring, Error *error)
{
    const Dataset *dataset = scoring->result.dataset;
    const Photo *const *photos = (const Photo *const *)scoring->matched.photos->pdata;
    scoring->result.groups = scoring->groups = g_new(int64_t, scoring->matched.photos->len + 1);
    bool all_placed = true;
    for (guint i = 0; i < scoring->matched.photos->len; i++) {
        scoring->groups[i] = photos[i]->group;
        all_placed &= photos[i]->part != PART_NONE;
    }
    if (all_placed)
        return true;
    g_auto(Duplicates) duplicates = duplicates_find(dataset);
    g_auto(Grouping) grouping = {0};
    if (!grouping_find(dataset->photos, dataset->photo_count, duplicates.exact, duplicates.near, "",
                       &grouping, error))
        return false;
    for (guint i = 0; i < scoring->matched.photos->len; i++)
        scoring->groups[i] = grouping.group[photos[i] - dataset->photos];
    return true;
}

// Takes the run's split, then settles the part and which photos it needs.
static bool choose_photos(Db *db, Dataset *dataset, Scoring *scoring, const EvalRequest *request,
                          Progress *progress, Error *error)
{
    const Run *run = scoring->run;
    if (run->split && run->split != dataset->split) {
        progress_note(progress, "Run %s keeps its own split, which is no longer the current one.",
                      run->name);
        if (!dataset_use_split(db, dataset, run->split, error))
            return false;
    }
    if (run->fold)
        dataset_use_fold(dataset, run->fold);
    const bool tunes_on_val = scoring->result.threshold_source == THRESHOLD_FROM_VAL;
    const Part part = request->has_part ? request->part : dataset->split ? PART_TEST : PART_NONE;
    scoring->result.part = part;
    int members = 0;
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        members += labelled_in(photo, part);
        scoring->sightings.of_photo[i].wanted =
            labelled_in(photo, part) || (tunes_on_val && labelled_in(photo, PART_VAL));
    }
    if (!refresh_check_present(dataset, part, error))
        return false;
    if (members == 0 && part == PART_NONE)
        return fail(error, "no photo is labelled; `cit-status` says why");
    if (members == 0)
        return fail(error, "%s has no labelled photo; choose another --split, or see `cit-split`",
                    PART_NAMES[part]);
    return true;
}

// The weights, where they may have trained on more than the run has pinned. If they are lost, the
// stored detections still say which photos they trained on, but for copies of those.
static Model *weights_with_a_past(const Db *db, const Run *run)
{
    if (run->imported || (run->id && !run->source && !run->starter))
        return NULL;
    g_autofree char *file = run->id ? run_weights(db, run->name) : g_strdup(run->name);
    return model_load(file, &(Error){0});
}

static bool compare_with_training(Db *db, Scoring *scoring, Error *error)
{
    const Dataset *dataset = scoring->result.dataset;
    g_autoptr(GArray) pinned = run_load_samples(db, scoring->run->id, error);
    if (!pinned)
        return false;
    for (guint i = 0; i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        const Photo *photo = dataset_photo(dataset, sample->photo);
        if (!photo)
            return fail(error, "the dataset changed while it was being read; try again");
        scoring->result.relabelled_in_training += photo->revision != sample->revision;
    }
    g_autoptr(Model) weights = weights_with_a_past(db, scoring->run);
    scoring->copied = copies_in_train(dataset, pinned, weights);
    return true;
}

static bool score(Db *db, Dataset *dataset, Scoring *scoring, const EvalRequest *request,
                  Progress *progress, Error *error)
{
    Evaluation *result = &scoring->result;
    if (!choose_photos(db, dataset, scoring, request, progress, error) ||
        !compare_with_training(db, scoring, error) ||
        !sightings_gather(db, &scoring->sightings, request->device, request->precision, progress,
                          error))
        return false;
    result->computed_in = scoring->sightings.computed_in;
    take_matched(scoring, match_part(scoring, result->part, result));
    if (scoring->matched.photos->len == 0 && result->leaked == 0)
        return fail(error,
                    "run %s has no detections for the photos of %s; try `cit-eval --run %s --split "
                    "all`",
                    scoring->run->name,
                    result->part == PART_NONE ? "this dataset" : PART_NAMES[result->part],
                    scoring->run->name);
    if (result->threshold_source == THRESHOLD_FROM_VAL)
        tune_threshold(scoring);
    return find_groups(scoring, error);
}

Evaluation *evaluate(Db *db, Dataset *dataset, const EvalRequest *request, Progress *progress,
                     Error *error)
{
    Run *run = model_choose_run(db, &request->model, error);
    if (!run)
        return NULL;
    const ThresholdSource source = request->model.has_threshold ? THRESHOLD_GIVEN
                                   : protocol_is_ultralytics(request->protocol)
                                       ? THRESHOLD_FROM_SCORED
                                       : THRESHOLD_FROM_VAL;
    Scoring *scoring = g_new(Scoring, 1);
    *scoring = (Scoring){
        .result = {dataset, run, .protocol = request->protocol,
                   .threshold = request->model.threshold, .threshold_source = source},
        .run = run,
        .sightings = sightings_new(dataset, run),
    };
    g_autoptr(Evaluation) evaluation = &scoring->result;
    const int64_t split = dataset->split;
    if (!score(db, dataset, scoring, request, progress, error))
        return NULL;
    const bool parts_moved = dataset->split != split || scoring->run->fold;
    return !parts_moved || dataset_use_split(db, dataset, split, error)
               ? g_steal_pointer(&evaluation)
               : NULL;
}

// `scorers` and `groups` are by the dataset's photo.
static void keep_shared(Scoring *scoring, const guint *scorers, guint runs, const int64_t *groups)
{
    Evaluation *result = &scoring->result;
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    for (int i = 0; i < result->count; i++) {
        const ptrdiff_t photo = result->photos[i] - result->dataset->photos;
        if (scorers[photo] == runs) {
            scoring->groups[shared->len] = groups[photo];
            g_ptr_array_add(shared, &scoring->sightings.of_photo[photo]);
        }
    }
    result->unshared = result->count - (int)shared->len;
    if (result->unshared)
        take_matched(scoring, match_sightings(scoring, shared));
}

GPtrArray *evaluate_together(Db *db, Dataset *dataset, const EvalRequest *request,
                             const GPtrArray *names, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)evaluation_free);
    g_autofree guint *scorers = g_new0(guint, dataset->photo_count);
    g_autofree int64_t *groups = g_new0(int64_t, dataset->photo_count);
    bool any_shared = false;
    for (guint run = 0; run < names->len; run++) {
        EvalRequest of_run = *request;
        of_run.model.run = names->pdata[run];
        Evaluation *evaluation = evaluate(db, dataset, &of_run, progress, error);
        if (!evaluation)
            return NULL;
        g_ptr_array_add(all, evaluation);
        for (int i = 0; i < evaluation->count; i++) {
            const ptrdiff_t photo = evaluation->photos[i] - dataset->photos;
            any_shared |= ++scorers[photo] == names->len;
            if (run == 0)
                groups[photo] = evaluation->groups[i];
        }
    }
    if (!any_shared) {
        error_set(error, ERROR_FAILURE,
                  "these runs have no photo in common to score; `cit-eval --run NAME` says what "
                  "each leaves out");
        return NULL;
    }
    for (guint run = 0; run < all->len; run++)
        keep_shared(all->pdata[run], scorers, names->len, groups);
    return g_steal_pointer(&all);
}

void evaluation_free(Evaluation *evaluation)
{
    Scoring *scoring = (Scoring *)evaluation;
    sightings_clear(&scoring->sightings);
    matched_clear(&scoring->matched);
    run_free(scoring->run);
    g_free(scoring->copied);
    g_free(scoring->groups);
    g_free(scoring);
}
