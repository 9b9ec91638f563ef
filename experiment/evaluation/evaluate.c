#include "experiment/evaluation/evaluate.h"

#include "dataset/open.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"
#include "experiment/evaluation/cuts.h"
#include "experiment/evaluation/provenance.h"
#include "experiment/evaluation/detections.h"
#include "experiment/runs/leakage.h"
#include "split/split.h"
#include "occlusion/update.h"

// Some photos, matched. The arrays are in the same order.
typedef struct {
    const Photo **photos;
    GArray *samples;
    Detections *counted;
    int64_t *groups;
    bool *grouped;
    Matches *matches;
} Matched;

static void matched_clear(Matched *matched)
{
    matches_free(matched->matches);
    g_clear_pointer(&matched->samples, g_array_unref);
    g_free(matched->photos);
    g_free(matched->counted);
    g_free(matched->groups);
    g_free(matched->grouped);
    *matched = (Matched){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matched, matched_clear)

// An Evaluation, and all that it borrows.
typedef struct {
    Evaluation result, ungrouped;
    Run *run;
    GArray *pinned; // of RunSample
    Sightings sightings;
    Ties *ties; // by the dataset's photo
    Matched matched, matched_ungrouped;
} Scoring;

static Ties *ties_of(const Scoring *scoring, const Photo *photo)
{
    return &scoring->ties[photo - scoring->result.dataset->photos];
}

static Matched match_sightings(const Scoring *scoring, const GPtrArray *sightings)
{
    const guint room = sightings->len + 1;
    const bool imported = scoring->run->imported;
    Matched matched = {.photos = g_new(const Photo *, room),
                       .samples = samples_new(),
                       .counted = g_new0(Detections, room),
                       .groups = g_new(int64_t, room),
                       .grouped = g_new(bool, room)};
    g_autofree Detections *found = g_new0(Detections, room);
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *one = sightings->pdata[i];
        samples_add(matched.samples, one->photo, one->photo->fruit, one->photo->fruit_count, NULL);
        found[i] = one->found;
        matched.photos[i] = one->photo;
        matched.counted[i] = imported ? one->found : one->counted;
        matched.groups[i] = ties_of(scoring, one->photo)->group;
        matched.grouped[i] = ties_of(scoring, one->photo)->grouped;
    }
    matched.matches = matches_by(scoring->result.protocol, (Sample *)matched.samples->data, found,
                                 (int)sightings->len, scoring->result.dataset->class_count);
    if (!imported)
        matches_count_with(matched.matches, matched.counted);
    return matched;
}

static void show_matched(Evaluation *evaluation, const Matched *matched)
{
    evaluation->photos = matched->photos;
    evaluation->samples = (const Sample *)matched->samples->data;
    evaluation->counted = matched->counted;
    evaluation->groups = matched->groups;
    evaluation->grouped = matched->grouped;
    evaluation->matches = matched->matches;
    evaluation->count = (int)matched->samples->len;
}

// Makes these the evaluation's photos.
static void score_sightings(Scoring *scoring, const GPtrArray *sightings)
{
    Evaluation *result = &scoring->result;
    matched_clear(&scoring->matched);
    matched_clear(&scoring->matched_ungrouped);
    scoring->matched = match_sightings(scoring, sightings);
    show_matched(result, &scoring->matched);
    if (result->threshold_source == THRESHOLD_FROM_SCORED)
        result->threshold = matches_smoothed_threshold(result->matches);
    if (scoring->run->imported)
        find_cuts(result);

    g_autoptr(GPtrArray) ungrouped = g_ptr_array_new();
    for (guint i = 0; i < sightings->len; i++)
        if (!result->grouped[i])
            g_ptr_array_add(ungrouped, sightings->pdata[i]);
    result->ungrouped = NULL;
    if (ungrouped->len == sightings->len)
        return;
    scoring->matched_ungrouped = match_sightings(scoring, ungrouped);
    scoring->ungrouped = *result;
    scoring->ungrouped.grouped_with_train = 0;
    show_matched(&scoring->ungrouped, &scoring->matched_ungrouped);
    result->ungrouped = &scoring->ungrouped;
}

static int by_tie_rank(const void *a, const void *b)
{
    return (*(const Sighting *const *)a)->tie_rank - (*(const Sighting *const *)b)->tie_rank;
}

static int64_t pixels_of(const Sighting *sighting)
{
    return (int64_t)sighting->photo->width * sighting->photo->height;
}

// Of each photo's copies, the largest stays, which is most likely the original; then the first.
static GPtrArray *without_copies(const Scoring *scoring, const GPtrArray *sightings)
{
    g_autofree Sighting **best = g_new0(Sighting *, scoring->result.dataset->photo_count);
    for (guint i = 0; i < sightings->len; i++) {
        Sighting *one = sightings->pdata[i], **kept = &best[ties_of(scoring, one->photo)->view];
        if (!*kept || pixels_of(one) > pixels_of(*kept))
            *kept = one;
    }
    GPtrArray *distinct = g_ptr_array_new();
    for (guint i = 0; i < sightings->len; i++) {
        Sighting *one = sightings->pdata[i];
        if (best[ties_of(scoring, one->photo)->view] == one)
            g_ptr_array_add(distinct, one);
    }
    return distinct;
}

// The Sighting of each of the part's photos that can fairly be scored. `tally` counts the others.
static GPtrArray *fair_sightings(const Scoring *scoring, Part part, Evaluation *tally)
{
    g_autoptr(GPtrArray) fair = g_ptr_array_new();
    for (int i = 0; i < scoring->result.dataset->photo_count; i++) {
        Sighting *sighting = &scoring->sightings.of_photo[i];
        if (!labelled_in(sighting->photo, part))
            continue;
        const bool leaked = sighting->photo->part != PART_TRAIN &&
                            (sighting->trained_on || scoring->ties[i].copied);
        tally->grouped_with_train += leaked || scoring->ties[i].grouped;
        if (leaked)
            tally->leaked++;
        else if (!sighting->detected)
            tally->undetected++;
        else
            g_ptr_array_add(fair, sighting);
    }
    GPtrArray *distinct = without_copies(scoring, fair);
    tally->repeated = (int)(fair->len - distinct->len);
    g_ptr_array_sort(distinct, by_tie_rank); // stable, and the dataset is ordered by path
    for (guint i = 0; i < distinct->len; i++) {
        const Sighting *sighting = distinct->pdata[i];
        tally->of_train += sighting->photo->part == PART_TRAIN;
        tally->relabelled += sighting->revision && sighting->revision != sighting->photo->revision;
    }
    return distinct;
}

static void want_part(Scoring *scoring, Part part)
{
    for (int i = 0; i < scoring->result.dataset->photo_count; i++) {
        Sighting *sighting = &scoring->sightings.of_photo[i];
        sighting->wanted |= labelled_in(sighting->photo, part);
    }
}

// For a run that has no threshold of its own, on the detections that are stored.
static bool tune_threshold(Scoring *scoring, Error *error)
{
    want_part(scoring, PART_VAL);
    if (!sightings_load(&scoring->sightings, error))
        return false;
    if (!scoring->run->imported)
        sightings_count_from_found(&scoring->sightings);
    g_autoptr(GPtrArray) fair = fair_sightings(scoring, PART_VAL, &(Evaluation){0});
    g_auto(Matched) val = match_sightings(scoring, fair);
    scoring->result.threshold = matches_best_threshold(val.matches);
    if (!(score_slice(val.matches, (Slice){0}, scoring->result.threshold).recall > 0))
        scoring->result.threshold_source = THRESHOLD_DEFAULT;
    return true;
}

// Where training had the weights' own threshold from.
static bool trace_threshold(Db *db, Scoring *scoring, Error *error)
{
    g_autoptr(GArray) points = run_load_points(db, scoring->run->id, error);
    if (!points)
        return false;
    ThresholdSource *source = &scoring->result.threshold_source;
    *source =
        scoring->result.threshold == DEFAULT_THRESHOLD ? THRESHOLD_DEFAULT : THRESHOLD_FROM_VAL;
    for (guint i = 0; i < points->len; i++)
        if (g_array_index(points, RunPoint, i).map50 > 0)
            *source = THRESHOLD_FROM_VAL;
    if (!scoring->run->id)
        *source = THRESHOLD_FROM_WEIGHTS;
    return true;
}

// Settles the threshold, and what is counted at it.
static bool count_fruit(Db *db, Scoring *scoring, Error *error)
{
    Evaluation *result = &scoring->result;
    Sightings *sightings = &scoring->sightings;
    const bool unasked = result->threshold_source == THRESHOLD_FROM_VAL;
    double own = NAN;
    if (!sightings_own_threshold(sightings, &own, error))
        return false;
    if (unasked && isnan(own))
        return tune_threshold(scoring, error);
    if (scoring->run->imported)
        return true;
    if (unasked)
        result->threshold = own;
    if (unasked && !trace_threshold(db, scoring, error))
        return false;
    if (result->threshold_source != THRESHOLD_FROM_SCORED &&
        !sightings_count(sightings, result->threshold, result->threshold == own, error))
        return false;
    sightings_count_from_found(sightings);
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
    const Part part = request->has_part ? request->part : dataset->split ? PART_TEST : PART_NONE;
    scoring->result.part = part;
    int members = 0;
    for (int i = 0; i < dataset->photo_count; i++)
        members += labelled_in(&dataset->photos[i], part);
    want_part(scoring, part);
    if (!refresh_check_present(dataset, part, error))
        return false;
    if (members == 0 && part == PART_NONE)
        return fail(error, "no photo is labelled; `cit-status` says why");
    if (members == 0)
        return fail(error, "%s has no labelled photo; choose another --split, or see `cit-split`",
                    PART_NAMES[part]);
    return true;
}

// Intervals go by the split's own groups, where every photo has one.
static void prefer_groups_of_split(Scoring *scoring)
{
    const Dataset *dataset = scoring->result.dataset;
    for (int i = 0; i < dataset->photo_count; i++)
        if (scoring->sightings.of_photo[i].wanted && dataset->photos[i].part == PART_NONE)
            return;
    for (int i = 0; i < dataset->photo_count; i++)
        scoring->ties[i].group = dataset->photos[i].group;
}

static bool compare_with_training(Db *db, Scoring *scoring, Progress *progress, Error *error)
{
    const Dataset *dataset = scoring->result.dataset;
    if (!(scoring->pinned = run_load_samples(db, scoring->run->id, error)))
        return false;
    for (guint i = 0; i < scoring->pinned->len; i++) {
        const RunSample *sample = &g_array_index(scoring->pinned, RunSample, i);
        const Photo *photo = dataset_photo(dataset, sample->photo);
        if (!photo)
            return fail(error, "the dataset changed while it was being read; try again");
        scoring->result.relabelled_in_training += photo->revision != sample->revision;
    }
    scoring->ties = ties_find(db, dataset, scoring->run, scoring->pinned, progress, error);
    if (!scoring->ties)
        return false;
    prefer_groups_of_split(scoring);
    return true;
}

static bool score(Db *db, Dataset *dataset, Scoring *scoring, const EvalRequest *request,
                  Progress *progress, Error *error)
{
    Evaluation *result = &scoring->result;
    if (!choose_photos(db, dataset, scoring, request, progress, error) ||
        !compare_with_training(db, scoring, progress, error) ||
        !sightings_gather(&scoring->sightings, error) || !count_fruit(db, scoring, error))
        return false;
    // A comparison would otherwise hold every run's weights.
    g_clear_pointer(&scoring->sightings.model, model_free);
    result->computed_in = scoring->sightings.computed_in;
    result->counted_in = scoring->sightings.counted_in;
    g_autoptr(GPtrArray) fair = fair_sightings(scoring, result->part, result);
    if (fair->len == 0 && result->leaked == 0)
        return fail(error,
                    "run %s has no detections for the photos of %s; try `cit-eval --run %s --split "
                    "all`",
                    scoring->run->name,
                    result->part == PART_NONE ? "this dataset" : PART_NAMES[result->part],
                    scoring->run->name);
    score_sightings(scoring, fair);
    return true;
}

bool evaluate_place_new_photos(Db *db, Dataset *dataset, Progress *progress, Error *error)
{
    if (!dataset->split)
        return true;
    g_auto(SplitSettings) settings = {0};
    g_autofree LeftOut *left_out = g_new0(LeftOut, dataset->photo_count + 1);
    if (!db_load_split(db, dataset, &settings, left_out, error))
        return false;
    // The split balances the subsets, which only then are worth waiting for.
    for (int i = 0; i < dataset->photo_count; i++)
        if (photo_awaits_part(&dataset->photos[i], left_out[i]))
            return tag_update(db, dataset, progress, error) &&
                   split_update(db, dataset, progress, error);
    return true;
}

static ThresholdSource threshold_asked_for(const EvalRequest *request)
{
    if (request->model.has_threshold)
        return THRESHOLD_GIVEN;
    return protocol_is_ultralytics(request->protocol) ? THRESHOLD_FROM_SCORED : THRESHOLD_FROM_VAL;
}

Evaluation *evaluate(Db *db, Dataset *dataset, const EvalRequest *request, Progress *progress,
                     Error *error)
{
    g_autoptr(Run) run = model_choose_run(db, &request->model, error);
    if (!run || !evaluate_place_new_photos(db, dataset, progress, error))
        return NULL;
    Scoring *scoring = g_new(Scoring, 1);
    *scoring = (Scoring){
        .result = {.dataset = dataset,
                   .run = run,
                   .protocol = request->protocol,
                   .threshold = request->model.threshold,
                   .threshold_source = threshold_asked_for(request)},
        .sightings = {.db = db,
                      .dataset = dataset,
                      .run = run,
                      .device_name = request->device,
                      .precision = request->precision,
                      .progress = progress},
    };
    scoring->run = g_steal_pointer(&run);
    sightings_init(&scoring->sightings);
    g_autoptr(Evaluation) evaluation = &scoring->result;
    const int64_t split = dataset->split;
    if (!score(db, dataset, scoring, request, progress, error))
        return NULL;
    const bool parts_moved = dataset->split != split || scoring->run->fold;
    return !parts_moved || dataset_use_split(db, dataset, split, error)
               ? g_steal_pointer(&evaluation)
               : NULL;
}

// What the runs of a comparison make of one photo.
typedef struct {
    guint scorers;
    int64_t group; // the first run's
    bool grouped;  // with any run's train
} Shared;

// `photos` is by the dataset's photo.
static void keep_shared(Scoring *scoring, const Shared *photos, guint runs)
{
    Evaluation *result = &scoring->result;
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    bool changed = false;
    for (int i = 0; i < result->count; i++) {
        const ptrdiff_t photo = result->photos[i] - result->dataset->photos;
        Ties *ties = &scoring->ties[photo];
        if (photos[photo].scorers < runs)
            continue;
        changed |= ties->grouped != photos[photo].grouped || ties->group != photos[photo].group;
        ties->group = photos[photo].group;
        ties->grouped = photos[photo].grouped;
        g_ptr_array_add(shared, &scoring->sightings.of_photo[photo]);
    }
    result->unshared = result->count - (int)shared->len;
    if (changed || result->unshared)
        score_sightings(scoring, shared);
}

GPtrArray *evaluate_together(Db *db, Dataset *dataset, const EvalRequest *request,
                             const GPtrArray *names, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)evaluation_free);
    g_autofree Shared *photos = g_new0(Shared, dataset->photo_count);
    bool any_shared = false;
    for (guint run = 0; run < names->len; run++) {
        EvalRequest of_run = *request;
        of_run.model.run = names->pdata[run];
        Evaluation *evaluation = evaluate(db, dataset, &of_run, progress, error);
        if (!evaluation)
            return NULL;
        g_ptr_array_add(all, evaluation);
        for (int i = 0; i < evaluation->count; i++) {
            Shared *photo = &photos[evaluation->photos[i] - dataset->photos];
            any_shared |= ++photo->scorers == names->len;
            photo->grouped |= evaluation->grouped[i];
            if (run == 0)
                photo->group = evaluation->groups[i];
        }
    }
    if (!any_shared) {
        error_set(error, ERROR_FAILURE,
                  "these runs have no photo in common to score; `cit-eval --run NAME` says what "
                  "each leaves out");
        return NULL;
    }
    for (guint run = 0; run < all->len; run++) {
        Scoring *scoring = all->pdata[run];
        keep_shared(scoring, photos, names->len);
        scoring->result.provenance = provenance_of(db, scoring->run, scoring->pinned);
        scoring->ungrouped.provenance = scoring->result.provenance;
    }
    return g_steal_pointer(&all);
}

void evaluation_free(Evaluation *evaluation)
{
    Scoring *scoring = (Scoring *)evaluation;
    sightings_clear(&scoring->sightings);
    matched_clear(&scoring->matched);
    matched_clear(&scoring->matched_ungrouped);
    run_free(scoring->run);
    g_clear_pointer(&scoring->pinned, g_array_unref);
    g_free(scoring->ties);
    g_free(evaluation->provenance.network);
    g_free(evaluation->provenance.start);
    g_free(scoring);
}
