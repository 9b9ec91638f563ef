#include "pipeline/scoring/evaluate.h"

#include "ingest/duplicates.h"
#include "pipeline/detect/detect.h"
#include "pipeline/runs/runs.h"
#include "pipeline/runs/samples.h"
#include "split/groups.h"

// What the run made of one of the dataset's photos.
typedef struct {
    const Photo *photo;
    bool wanted, detected, trained_on;
    int tie_rank;
    int64_t revision;
    Detections found; // in the dataset's classes
} Shown;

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
    int *classes; // the dataset's index for each of the run's, or -1
    Shown *shown; // by the dataset's photo
    bool *copied; // likewise: train holds a copy
    Matched matched;
    int64_t *groups;
    char *computed_in;
} Scoring;

static bool is_in_part(const Photo *photo, Part part)
{
    return photo->state == STATE_LABELLED && (part == PART_NONE || photo->part == part);
}

// Photos may have been detected on several machines.
static void add_precision(Scoring *scoring, const char *name)
{
    if (!name || (scoring->computed_in && strstr(scoring->computed_in, name)))
        return;
    g_autofree char *others = scoring->computed_in;
    scoring->result.computed_in = scoring->computed_in =
        others ? g_strconcat(others, " and ", name, NULL) : g_strdup(name);
}

static void take_detections(const RunPhoto *stored, void *context)
{
    Scoring *scoring = context;
    const Dataset *dataset = scoring->result.dataset;
    const Photo *photo = dataset_photo(dataset, stored->photo);
    Shown *shown = photo ? &scoring->shown[photo - dataset->photos] : NULL;
    if (!shown || !shown->wanted || photo->hash != stored->hash)
        return;
    add_precision(scoring, stored->computed_in);
    *shown = (Shown){photo,
                     .wanted = true,
                     .detected = true,
                     .trained_on = stored->trained_on,
                     .tie_rank = stored->tie_rank,
                     .revision = stored->revision,
                     .found = {g_new(Detection, stored->box_count), 0}};
    for (const RunBox *box = stored->boxes; box < stored->boxes + stored->box_count; box++) {
        const int class_index = scoring->classes[(int)box->class_index];
        if (class_index >= 0)
            shown->found.items[shown->found.count++] =
                (Detection){box->box, class_index, box->score};
    }
}

// The network computes in floats, so rounding to them loses nothing and halves what is stored.
static RunBox *boxes_to_store(Detections found)
{
    RunBox *boxes = g_new(RunBox, found.count + 1);
    for (int i = 0; i < found.count; i++) {
        const Box box = found.items[i].box;
        boxes[i] = (RunBox){{(float)box.xmin, (float)box.ymin, (float)box.xmax, (float)box.ymax},
                            (float)found.items[i].score,
                            found.items[i].class_index};
    }
    return boxes;
}

static bool keep_detections(Db *db, Scoring *scoring, const Model *model, const GPtrArray *photos,
                            const GArray *detected, const char *computed_in, bool store,
                            Error *error)
{
    if (store && !db_begin(db, error))
        return false;
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        const DetectedPhoto *result = &g_array_index(detected, DetectedPhoto, i);
        if (!result->ok)
            continue;
        g_autofree RunBox *boxes = boxes_to_store(result->found);
        const RunPhoto stored = {.photo = photo->id,
                                 .hash = photo->hash,
                                 .revision = photo->revision,
                                 .trained_on = model_trained_on(model, photo->hash),
                                 .boxes = boxes,
                                 .box_count = result->found.count,
                                 .computed_in = computed_in};
        take_detections(&stored, scoring);
        if (store)
            run_add_photo(db, scoring->run->id, &stored);
    }
    return !store || db_commit(db, error);
}

static bool detect_in_the_rest(Db *db, Scoring *scoring, const EvalRequest *request,
                               Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (int i = 0; i < scoring->result.dataset->photo_count; i++) {
        const Shown *shown = &scoring->shown[i];
        if (shown->wanted && !shown->detected) {
            g_ptr_array_add(photos, (Photo *)shown->photo);
            g_ptr_array_add(files, (char *)shown->photo->file);
        }
    }
    if (scoring->run->imported || photos->len == 0)
        return true;
    g_autofree char *weights = run_weights(db, scoring->run->name);
    g_autoptr(Model) model = model_load(weights, error);
    if (!model)
        return false;
    if (!g_strv_equal(model_classes(model), scoring->run->classes))
        return fail(error, "%s: these are not run %s's weights: their classes differ", weights,
                    scoring->run->name);
    if (request->precision == PRECISION_INT8 && !model_has_ranges(model))
        return fail(error,
                    "run %s is not calibrated for int8 until it finishes; try `cit-train --resume`",
                    scoring->run->name);
    const bool as_usual = request->precision == PRECISION_AUTO;
    g_autoptr(Device) device = device_open(
        request->device, as_usual ? PRECISION_FLOAT : request->precision, progress, error);
    if (!device)
        return false;
    g_autoptr(GArray) detected = detect_files(
        device, model, files, (DetectOptions){.purpose = DETECT_FOR_SCORING}, progress, error);
    // An unfinished run's weights will change.
    return detected &&
           keep_detections(db, scoring, model, photos, detected, detector_precision(device, model),
                           as_usual && scoring->run->finished, error);
}

static int by_tie_rank(const void *a, const void *b)
{
    return (*(const Shown *const *)a)->tie_rank - (*(const Shown *const *)b)->tie_rank;
}

static Matched match_shown(const Scoring *scoring, const GPtrArray *shown)
{
    Matched matched = {g_ptr_array_new(), samples_new(), g_new(Detections, shown->len + 1), NULL};
    for (guint i = 0; i < shown->len; i++) {
        const Shown *one = shown->pdata[i];
        samples_add(matched.samples, one->photo, one->photo->fruit, one->photo->fruit_count, NULL);
        g_ptr_array_add(matched.photos, (Photo *)one->photo);
        matched.found[i] = one->found;
    }
    matched.matches =
        matches_by(scoring->result.protocol, (Sample *)matched.samples->data, matched.found,
                   (int)shown->len, scoring->result.dataset->class_count);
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
        Shown *shown = &scoring->shown[i];
        if (!is_in_part(shown->photo, part))
            continue;
        if (shown->photo->part != PART_TRAIN && (shown->trained_on || scoring->copied[i]))
            tally->leaked++;
        else if (!shown->detected)
            tally->undetected++;
        else
            g_ptr_array_add(fair, shown);
    }
    g_ptr_array_sort(fair, by_tie_rank); // stable, and the dataset is ordered by path
    for (guint i = 0; i < fair->len; i++) {
        const Shown *shown = fair->pdata[i];
        tally->relabelled += shown->revision && shown->revision != shown->photo->revision;
    }
    return match_shown(scoring, fair);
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
        members += is_in_part(photo, part);
        scoring->shown[i] = (Shown){photo, .wanted = is_in_part(photo, part) ||
                                                     (tunes_on_val && is_in_part(photo, PART_VAL))};
    }
    if (members == 0 && part == PART_NONE)
        return fail(error, "no photo is labelled; `cit-status` says why");
    if (members == 0)
        return fail(error, "%s has no labelled photo; choose another --split, or see `cit-split`",
                    PART_NAMES[part]);
    return true;
}

static void note_unmatched_classes(const Scoring *scoring, Progress *progress)
{
    const Dataset *dataset = scoring->result.dataset;
    const Run *run = scoring->run;
    g_autofree bool *known = g_new0(bool, dataset->class_count);
    int unused = 0, first_unused = 0;
    for (int i = 0; run->classes[i]; i++) {
        if (scoring->classes[i] >= 0)
            known[scoring->classes[i]] = true;
        else if (unused++ == 0)
            first_unused = i;
    }
    if (unused)
        progress_note(progress, "No label uses %d of run %s's classes, such as '%s': not scored.",
                      unused, run->name, run->classes[first_unused]);
    for (int i = 0; i < dataset->class_count; i++)
        if (!known[i])
            progress_note(progress, "Run %s has no class '%s', so it misses all such fruit.",
                          run->name, dataset->classes[i]);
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
    scoring->copied = copies_in_train(dataset, pinned);
    return true;
}

static bool score(Db *db, Dataset *dataset, Scoring *scoring, const EvalRequest *request,
                  Progress *progress, Error *error)
{
    Evaluation *result = &scoring->result;
    result->run = scoring->run = run_choose(db, request->run, error);
    if (!scoring->run)
        return false;
    const bool afresh = request->precision != PRECISION_AUTO;
    if (afresh && scoring->run->imported)
        return fail_usage(error, "run %s was imported, so --precision cannot apply",
                          scoring->run->name);
    scoring->classes = run_classes_in(scoring->run, dataset);
    if (!choose_photos(db, dataset, scoring, request, progress, error) ||
        !compare_with_training(db, scoring, error) ||
        (!afresh && !run_visit_photos(db, scoring->run->id, take_detections, scoring, error)) ||
        !detect_in_the_rest(db, scoring, request, progress, error))
        return false;
    note_unmatched_classes(scoring, progress);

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
    const ThresholdSource source = request->has_threshold ? THRESHOLD_GIVEN
                                   : protocol_is_ultralytics(request->protocol)
                                       ? THRESHOLD_FROM_SCORED
                                       : THRESHOLD_FROM_VAL;
    Scoring *scoring = g_new(Scoring, 1);
    *scoring = (Scoring){
        .result = {dataset, .protocol = request->protocol, .threshold = request->threshold,
                   .threshold_source = source},
        .shown = g_new0(Shown, dataset->photo_count),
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
            g_ptr_array_add(shared, &scoring->shown[photo]);
        }
    }
    result->unshared = result->count - (int)shared->len;
    if (result->unshared)
        take_matched(scoring, match_shown(scoring, shared));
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
        of_run.run = names->pdata[run];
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
    for (int i = 0; i < evaluation->dataset->photo_count; i++)
        g_free(scoring->shown[i].found.items);
    matched_clear(&scoring->matched);
    run_free(scoring->run);
    g_free(scoring->classes);
    g_free(scoring->shown);
    g_free(scoring->copied);
    g_free(scoring->groups);
    g_free(scoring->computed_in);
    g_free(scoring);
}
