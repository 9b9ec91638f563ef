#include "experiment/evaluation/evaluate.h"

#include "dataset/load.h"
#include "experiment/evaluation/cuts.h"
#include "experiment/evaluation/detections.h"
#include "experiment/evaluation/provenance.h"
#include "experiment/evaluation/speed.h"
#include "experiment/runs/leakage.h"
#include "experiment/runs/one_class.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"

// Some photos, matched. The arrays are in the same order.
typedef struct {
    const Photo **photos;
    GArray *samples;
    Detections *found, *counted;
    int64_t *groups;
    bool *grouped;
    Matches *matches;
} Matched;

static void matched_clear(Matched *matched)
{
    matches_free(matched->matches);
    g_clear_pointer(&matched->samples, g_array_unref);
    g_free(matched->photos);
    g_free(matched->found);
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
    Split *split;   // the run's own
    GArray *pinned; // of RunSample
    RunDetections detections;
    Ties *ties; // by the dataset's photo
    Matched matched, matched_ungrouped;
} Scoring;

static Ties *ties_of(const Scoring *scoring, const Photo *photo)
{
    return &scoring->ties[photo - scoring->result.dataset->photos];
}

static Matched match_photos(const Scoring *scoring, const GPtrArray *detections)
{
    const guint room = detections->len + 1;
    const bool imported = scoring->run->imported;
    Matched matched = {.photos = g_new(const Photo *, room),
                       .samples = samples_new(),
                       .found = g_new0(Detections, room),
                       .counted = g_new0(Detections, room),
                       .groups = g_new(int64_t, room),
                       .grouped = g_new(bool, room)};
    for (guint i = 0; i < detections->len; i++) {
        const PhotoDetections *one = detections->pdata[i];
        samples_add(matched.samples, one->photo, one->photo->fruit, one->photo->fruit_count, NULL);
        matched.found[i] = one->found;
        matched.photos[i] = one->photo;
        matched.counted[i] = imported ? one->found : one->counted;
        matched.groups[i] = ties_of(scoring, one->photo)->group;
        matched.grouped[i] = ties_of(scoring, one->photo)->grouped;
    }
    const MatchRules rules = {scoring->result.protocol, scoring->result.iou};
    matched.matches = matches_by(rules, (Sample *)matched.samples->data, matched.found,
                                 (int)detections->len, scoring->result.dataset->class_count);
    if (!imported)
        matches_count_with(matched.matches, matched.counted);
    return matched;
}

static void show_matched(Evaluation *evaluation, const Matched *matched)
{
    evaluation->photos = matched->photos;
    evaluation->samples = (const Sample *)matched->samples->data;
    evaluation->found = matched->found;
    evaluation->counted = matched->counted;
    evaluation->groups = matched->groups;
    evaluation->grouped = matched->grouped;
    evaluation->matches = matched->matches;
    evaluation->count = (int)matched->samples->len;
}

// Makes these the evaluation's photos.
static void score_photos(Scoring *scoring, const GPtrArray *detections)
{
    Evaluation *result = &scoring->result;
    matched_clear(&scoring->matched);
    matched_clear(&scoring->matched_ungrouped);
    scoring->matched = match_photos(scoring, detections);
    show_matched(result, &scoring->matched);
    if (result->threshold_source == THRESHOLD_FROM_SCORED)
        result->threshold = matches_smoothed_threshold(result->matches);
    if (scoring->run->imported)
        find_cuts(result);
    result->box_style = box_style_find(result->matches, result->found);

    g_autoptr(GPtrArray) ungrouped = g_ptr_array_new();
    for (guint i = 0; i < detections->len; i++)
        if (!result->grouped[i])
            g_ptr_array_add(ungrouped, detections->pdata[i]);
    result->ungrouped = NULL;
    if (ungrouped->len == detections->len)
        return;
    scoring->matched_ungrouped = match_photos(scoring, ungrouped);
    scoring->ungrouped = *result;
    scoring->ungrouped.grouped_with_train = 0;
    show_matched(&scoring->ungrouped, &scoring->matched_ungrouped);
    result->ungrouped = &scoring->ungrouped;
}

static int by_tie_rank(const void *a, const void *b)
{
    return (*(const PhotoDetections *const *)a)->tie_rank -
           (*(const PhotoDetections *const *)b)->tie_rank;
}

static int64_t pixels_of(const PhotoDetections *of_photo)
{
    return (int64_t)of_photo->photo->width * of_photo->photo->height;
}

// Of each photo's copies, the largest stays, which is most likely the original; then the first.
static GPtrArray *without_copies(const Scoring *scoring, const GPtrArray *detections)
{
    g_autofree PhotoDetections **best =
        g_new0(PhotoDetections *, scoring->result.dataset->photo_count);
    for (guint i = 0; i < detections->len; i++) {
        PhotoDetections *one = detections->pdata[i],
                        **kept = &best[ties_of(scoring, one->photo)->view];
        if (!*kept || pixels_of(one) > pixels_of(*kept))
            *kept = one;
    }
    GPtrArray *distinct = g_ptr_array_new();
    for (guint i = 0; i < detections->len; i++) {
        PhotoDetections *one = detections->pdata[i];
        if (best[ties_of(scoring, one->photo)->view] == one)
            g_ptr_array_add(distinct, one);
    }
    return distinct;
}

// The PhotoDetections of each of the part's photos that can fairly be scored. `tally` counts the
// others.
static GPtrArray *fair_photos(const Scoring *scoring, Part part, Evaluation *tally)
{
    g_autoptr(GPtrArray) fair = g_ptr_array_new();
    for (int i = 0; i < scoring->result.dataset->photo_count; i++) {
        PhotoDetections *of_photo = &scoring->detections.of_photo[i];
        if (!labelled_in(scoring->split, of_photo->photo, part))
            continue;
        const bool leaked = part_of(scoring->split, of_photo->photo) != PART_TRAIN &&
                            (of_photo->trained_on || scoring->ties[i].copied);
        tally->grouped_with_train += leaked || scoring->ties[i].grouped;
        if (leaked)
            tally->leaked++;
        else if (!of_photo->detected)
            tally->undetected++;
        else
            g_ptr_array_add(fair, of_photo);
    }
    GPtrArray *distinct = without_copies(scoring, fair);
    tally->repeated = (int)(fair->len - distinct->len);
    g_ptr_array_sort(distinct, by_tie_rank); // stable, and the dataset is ordered by path
    for (guint i = 0; i < distinct->len; i++) {
        const PhotoDetections *of_photo = distinct->pdata[i];
        tally->of_train += part_of(scoring->split, of_photo->photo) == PART_TRAIN;
        tally->relabelled += of_photo->revision && of_photo->revision != of_photo->photo->revision;
    }
    return distinct;
}

static void want_part(Scoring *scoring, Part part)
{
    for (int i = 0; i < scoring->result.dataset->photo_count; i++) {
        PhotoDetections *of_photo = &scoring->detections.of_photo[i];
        of_photo->wanted |= labelled_in(scoring->split, of_photo->photo, part);
    }
}

// For a run that has no threshold of its own, on the detections that are stored.
static bool tune_threshold(Scoring *scoring, Error *error)
{
    want_part(scoring, PART_VAL);
    if (!run_detections_load(&scoring->detections, error))
        return false;
    if (!scoring->run->imported)
        run_detections_count_from_found(&scoring->detections);
    g_autoptr(GPtrArray) fair = fair_photos(scoring, PART_VAL, &(Evaluation){0});
    g_auto(Matched) val = match_photos(scoring, fair);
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
    RunDetections *detections = &scoring->detections;
    const bool unasked = result->threshold_source == THRESHOLD_FROM_VAL;
    double own = NAN;
    if (!run_detections_own_threshold(detections, &own, error))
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
        !run_detections_count(detections, result->threshold, result->threshold == own, error))
        return false;
    run_detections_count_from_found(detections);
    return true;
}

static Split *split_of_run(const Dataset *dataset, const Run *run, Progress *progress, Error *error)
{
    Split *split = dataset_split(dataset, false, progress, error);
    if (split && run->split && run->split != split->id) {
        progress_note(progress, "Run %s keeps its own split, which is no longer the current one.",
                      run->name);
        split_free(split);
        split = split_load(dataset, run->split, error);
    }
    if (split && run->fold)
        split_use_fold(split, run->fold);
    return split;
}

// Settles the part, and which photos it needs.
static bool choose_photos(Scoring *scoring, const EvalRequest *request, Error *error)
{
    const Split *split = scoring->split;
    const Dataset *dataset = split->dataset;
    const Part by_default = split->id ? PART_TEST : PART_NONE;
    const Part part = request->has_part ? request->part : by_default;
    scoring->result.part = part;
    int members = 0;
    for (int i = 0; i < dataset->photo_count; i++)
        members += labelled_in(split, &dataset->photos[i], part);
    want_part(scoring, part);
    if (!dataset_check_present(split, part, error))
        return false;
    if (members == 0 && part == PART_NONE)
        return fail(error, "no photo is labelled; `cit-status` says why");
    if (members == 0)
        return fail(error, "%s has no labelled photo; choose another --split, or see `cit-split`",
                    PART_NAMES[part]);
    return true;
}

// Intervals go by the split's own groups, where every photo has one. Under the rule "none", those
// are not independent.
static void prefer_groups_of_split(Scoring *scoring)
{
    const Dataset *dataset = scoring->result.dataset;
    if (g_strcmp0(scoring->split->settings.group_by, "none") == 0)
        return;
    for (int i = 0; i < dataset->photo_count; i++)
        if (scoring->detections.of_photo[i].wanted &&
            scoring->split->placements[i].part == PART_NONE)
            return;
    for (int i = 0; i < dataset->photo_count; i++)
        scoring->ties[i].group = scoring->split->placements[i].group;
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
    scoring->ties = ties_find(scoring->split, scoring->run, scoring->pinned, progress, error);
    if (!scoring->ties)
        return false;
    prefer_groups_of_split(scoring);
    return true;
}

static bool score(Db *db, Scoring *scoring, const EvalRequest *request, Progress *progress,
                  Error *error)
{
    Evaluation *result = &scoring->result;
    scoring->split = split_of_run(result->dataset, scoring->run, progress, error);
    if (!scoring->split || !choose_photos(scoring, request, error))
        return false;
    if (!compare_with_training(db, scoring, progress, error) ||
        !run_detections_gather(&scoring->detections, error) || !count_fruit(db, scoring, error))
        return false;
    // A comparison would otherwise hold every run's weights.
    g_clear_pointer(&scoring->detections.model, model_free);
    result->computed_in = scoring->detections.computed_in;
    result->counted_in = scoring->detections.counted_in;
    g_autoptr(GPtrArray) fair = fair_photos(scoring, result->part, result);
    if (fair->len == 0 && result->leaked == 0)
        return fail(error,
                    "run %s has no detections for the photos of %s; try `cit-eval --run %s --split "
                    "all`",
                    scoring->run->name,
                    result->part == PART_NONE ? "this dataset" : PART_NAMES[result->part],
                    scoring->run->name);
    score_photos(scoring, fair);
    return true;
}

static ThresholdSource threshold_asked_for(const EvalRequest *request)
{
    if (request->model.has_threshold)
        return THRESHOLD_GIVEN;
    return protocol_is_ultralytics(request->protocol) ? THRESHOLD_FROM_SCORED : THRESHOLD_FROM_VAL;
}

// New photos are placed first, while their classes can still balance the split.
static OneClassView *view_for_starter(const Dataset *dataset, Progress *progress, Error *error)
{
    if (dataset_is_one_class_view(dataset))
        return dataset_as_one_class(dataset);
    g_autoptr(Split) split = dataset_split(dataset, false, progress, error);
    if (split && dataset->class_count > 1)
        progress_note(progress, "The starter knows no classes, so all fruit are scored as one.");
    return split ? dataset_as_one_class(dataset) : NULL;
}

Evaluation *evaluate(Db *db, const Dataset *dataset, const EvalRequest *request, Progress *progress,
                     Error *error)
{
    g_autoptr(Run) run = model_choose_run(db, &request->model, error);
    if (!run)
        return NULL;
    if (run->built_in || dataset_is_one_class_view(dataset))
        dataset = view_for_starter(dataset, progress, error);
    if (!dataset)
        return NULL;
    Scoring *scoring = g_new(Scoring, 1);
    *scoring = (Scoring){
        .result = {.dataset = dataset,
                   .run = run,
                   .protocol = request->protocol,
                   .iou = request->iou ? request->iou : USUAL_IOU,
                   .threshold = request->model.threshold,
                   .threshold_source = threshold_asked_for(request)},
        .detections = {.db = db,
                       .dataset = dataset,
                       .run = run,
                       .device_name = request->device,
                       .precision = request->precision,
                       .progress = progress},
    };
    scoring->run = g_steal_pointer(&run);
    run_detections_init(&scoring->detections);
    g_autoptr(Evaluation) evaluation = &scoring->result;
    return score(db, scoring, request, progress, error) ? g_steal_pointer(&evaluation) : NULL;
}

void evaluation_describe(Evaluation *evaluation)
{
    Scoring *scoring = (Scoring *)evaluation;
    evaluation->provenance = provenance_of(scoring->detections.db, scoring->run, scoring->pinned);
    scoring->ungrouped.provenance = evaluation->provenance;
}

bool evaluation_time(Evaluation *evaluation, Error *error)
{
    const RunDetections *detections = &((Scoring *)evaluation)->detections;
    if (!detections->has_weights || evaluation->count == 0)
        return true;
    progress_note(detections->progress, "Timing %s.", evaluation->run->name);
    g_autoptr(Model) model = run_load_model(detections->db, evaluation->run, error);
    g_autoptr(Device) device = model ? device_open(detections->device_name, detections->precision,
                                                   detections->progress, error)
                                     : NULL;
    return device && speed_measure(device, model, evaluation, &evaluation->provenance.speed, error);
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
        g_ptr_array_add(shared, &scoring->detections.of_photo[photo]);
    }
    result->unshared = result->count - (int)shared->len;
    if (changed || result->unshared)
        score_photos(scoring, shared);
}

static GPtrArray *evaluate_each(Db *db, const Dataset *dataset, const EvalRequest *request,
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
        evaluation_describe(&scoring->result);
    }
    return g_steal_pointer(&all);
}

GPtrArray *evaluate_together(Db *db, const Dataset *dataset, const EvalRequest *request,
                             const GPtrArray *names, Progress *progress, Error *error)
{
    bool with_starter = false;
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(Run) run = run_choose(db, names->pdata[i], error);
        if (!run)
            return NULL;
        with_starter |= run->built_in;
    }
    if (!with_starter)
        return evaluate_each(db, dataset, request, names, progress, error);
    OneClassView *view = view_for_starter(dataset, progress, error);
    GPtrArray *all = view ? evaluate_each(db, view, request, names, progress, error) : NULL;
    one_class_release(view);
    return all;
}

void evaluation_free(Evaluation *evaluation)
{
    Scoring *scoring = (Scoring *)evaluation;
    run_detections_clear(&scoring->detections);
    matched_clear(&scoring->matched);
    matched_clear(&scoring->matched_ungrouped);
    run_free(scoring->run);
    split_free(scoring->split);
    g_clear_pointer(&scoring->pinned, g_array_unref);
    g_free(scoring->ties);
    g_free(evaluation->provenance.network);
    g_free(evaluation->provenance.start);
    if (dataset_is_one_class_view(evaluation->dataset))
        one_class_release(evaluation->dataset);
    g_free(scoring);
}
