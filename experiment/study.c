#include "experiment/study.h"

#include "experiment/runs/pinned_run.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"
#include "model/train/recipe.h"
#include "model/train/start.h"

enum { REPEATS_DEFAULT_SEEDS = 3 };

const char *const STUDY_NAMES[] = {"subsets", "ablation", "repeats", NULL};

bool study_check(const StudyRequest *request, Error *error)
{
    const TrainSettings *settings = &request->train.settings;
    if (settings->minutes)
        return fail_usage(error, "a study's runs all take the same number of steps, however long "
                                 "that lasts; give --epochs in place of --minutes");
    if (request->train.out)
        return fail_usage(error, "a study has several weights, each in runs/; leave --out out");
    if (request->kind == STUDY_ABLATION &&
        (settings->backbone || settings->no_gcfm || settings->weights))
        return fail_usage(error, "the ablation trains each backbone from scratch, with and without "
                                 "GCFM; leave out --backbone, --no-gcfm and --weights");
    if (request->kind == STUDY_REPEATS && request->seeds == 1 && !request->folds)
        return fail_usage(error, "one run repeats nothing; give --seeds 2 or more, or --folds");
    return training_check(&request->train, error);
}

// Fixes, from all of train, what each run would otherwise choose from its own photos.
static bool settle(const Split *split, TrainRequest *shared, Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autoptr(GArray) samples = samples_new();
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (labelled_in(split, photo, PART_TRAIN))
            samples_add(samples, photo, photo->fruit, photo->fruit_count, NULL);
    g_autofree const char **classes = classes_in_use(dataset);
    TrainSettings *settings = &shared->settings, settled;
    const int by_recipe = recipe_named(settings->recipe)->epochs;
    settings->epochs = settings->epochs ? settings->epochs
                       : by_recipe      ? by_recipe
                                        : STUDY_DEFAULT_EPOCHS;
    const TrainJob job = {.settings = *settings,
                          .classes = classes,
                          .train = (Sample *)samples->data,
                          .train_count = (int)samples->len};
    g_autoptr(Device) device = device_open(shared->device, PRECISION_AUTO, NULL, error);
    g_autoptr(Model) model = device ? starting_model(device, &job, &settled, error) : NULL;
    if (!model)
        return false;
    settings->size = settled.size;
    settings->batch = settled.batch;
    settings->steps =
        (int)fmin(ceil((double)settled.epochs * samples->len / settled.batch), G_MAXINT);
    return true;
}

static bool inherit(Db *db, const StudyRequest *request, const Run *first, TrainRequest *shared,
                    Error *error)
{
    const char *changed = !g_str_equal(first->study_kind, STUDY_NAMES[request->kind]) ? "kind"
                          : request->folds && !first->fold
                              ? "--folds"
                              : training_changed_option(db, &request->train, first);
    if (changed)
        return fail_usage(error,
                          "study %s did not begin with this %s, and keeps its settings; leave that "
                          "as it was, or start another with --name",
                          first->study, changed);
    shared->settings = run_settings(first);
    return true;
}

static bool has_fruit_in_train(const Split *split, Subset subset)
{
    const Dataset *dataset = split->dataset;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (labelled_in(split, photo, PART_TRAIN) && photo->subset == subset &&
            photo_targets(photo))
            return true;
    return false;
}

// A TrainRequest for each.
static GArray *arms_of(const Split *split, StudyKind kind, TrainRequest arm, Progress *progress)
{
    static const char *const ablations[] = {"cspdarknet", "nextvit", "cspdarknet-gcfm",
                                            "nextvit-gcfm"};
    GArray *arms = g_array_new(FALSE, FALSE, sizeof(TrainRequest));
    arm.arm = "all";
    if (kind != STUDY_ABLATION)
        g_array_append_val(arms, arm);
    for (int i = 0; kind == STUDY_ABLATION && i < (int)G_N_ELEMENTS(ablations); i++) {
        arm.arm = ablations[i];
        arm.settings.backbone = ablations[i % 2];
        arm.settings.no_gcfm = i < 2;
        g_array_append_val(arms, arm);
    }
    for (Subset subset = 0; kind == STUDY_SUBSETS && subset < SUBSET_UNKNOWN; subset++) {
        arm.arm = SUBSET_NAMES[subset];
        arm.subset = subset;
        if (has_fruit_in_train(split, subset))
            g_array_append_val(arms, arm);
        else
            progress_note(progress, "No run on %s: train has no such photo.", arm.arm);
    }
    return arms;
}

// Whether a run added now would get the split, photos and labels that the first run got.
static bool check_unchanged(Db *db, const Split *split, const Run *first, bool *unchanged,
                            Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autoptr(GArray) pinned = run_load_samples(db, first->id, error);
    if (!pinned)
        return false;
    *unchanged = first->split == split->id;
    int unpinned = 0; // of train
    for (int i = 0; i < dataset->photo_count; i++)
        unpinned += labelled_in(split, &dataset->photos[i], PART_TRAIN);
    for (guint i = 0; i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        const Photo *photo = dataset_photo(dataset, sample->photo);
        *unchanged &=
            photo && photo->state == STATE_LABELLED && photo->revision == sample->revision;
        unpinned -= photo && labelled_in(split, photo, PART_TRAIN);
    }
    *unchanged &= unpinned == 0;
    return true;
}

static bool add_if_missing(Db *db, const Dataset *dataset, TrainRequest run, uint64_t first_seed,
                           bool may_add, Progress *progress, Error *error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%s-%s", run.study, run.arm);
    if (run.fold)
        g_string_append_printf(name, "-fold%d", run.fold);
    if (run.settings.seed != first_seed)
        g_string_append_printf(name, "-seed%" G_GUINT64_FORMAT, run.settings.seed);
    run.name = name->str;
    g_autoptr(Run) stored = NULL;
    if (!run_check_name(run.name, error) || !run_find(db, RUN_NAMED, run.name, &stored, error))
        return false;
    if (stored && stored->study && g_ascii_strcasecmp(stored->study, run.study) == 0)
        return true;
    if (!may_add) {
        progress_note(progress,
                      "No run %s: the split or its labels have changed since the study "
                      "began. Start another with --name.",
                      run.name);
        return true;
    }
    g_autoptr(Run) added = pinned_run_add(db, dataset, &run, NULL, error);
    return added != NULL;
}

static bool check_name_is_no_runs(Db *db, const char *name, Error *error)
{
    g_autoptr(Run) run = NULL;
    return run_find(db, RUN_NAMED, name, &run, error) &&
           (!run ||
            fail(error, "there is already a run '%s'; give the study another --name", run->name));
}

// What a study's runs are made from.
typedef struct {
    TrainRequest shared;
    Split *split;
    int seeds;
    bool by_fold;
    bool is_new, may_add;
} Plan;

// `earlier` holds the runs that the study already has.
static bool make_plan(Db *db, const Dataset *dataset, const StudyRequest *request,
                      const GPtrArray *earlier, Plan *plan, Progress *progress, Error *error)
{
    const Run *first = earlier->len ? earlier->pdata[0] : NULL;
    const bool by_fold = first ? first->fold : request->folds;
    const bool repeats = request->kind == STUDY_REPEATS && !by_fold && earlier->len < 2;
    const int default_seeds = repeats ? REPEATS_DEFAULT_SEEDS : 1;
    *plan = (Plan){.shared = request->train,
                   .seeds = request->seeds ? request->seeds : default_seeds,
                   .by_fold = by_fold,
                   .is_new = !first,
                   .may_add = true};
    TrainRequest *shared = &plan->shared;
    shared->settings.starter &= request->kind != STUDY_ABLATION;
    shared->study = request->train.name;
    shared->study_kind = STUDY_NAMES[request->kind];
    if (!first && !check_name_is_no_runs(db, shared->study, error))
        return false;
    const Split *split = plan->split = pinned_run_split(dataset, by_fold, progress, error);
    if (!split)
        return false;
    if (first)
        return inherit(db, request, first, shared, error) &&
               check_unchanged(db, split, first, &plan->may_add, error);
    if (by_fold && !split->settings.folds)
        return fail(error, NO_FOLDS);
    return settle(split, shared, error);
}

static bool add_runs(Db *db, const Dataset *dataset, StudyKind kind, const Plan *plan,
                     Progress *progress, Error *error)
{
    g_autoptr(GArray) arms = arms_of(plan->split, kind, plan->shared, progress);
    if (kind == STUDY_SUBSETS && arms->len == 1 && plan->is_new)
        return fail(error, "no photo of train has a known subset; see `cit-tag`");
    const int folds = plan->by_fold ? plan->split->settings.folds : 0;
    for (int seed = 0; seed < plan->seeds; seed++) {
        for (int fold = plan->by_fold; fold <= folds; fold++) {
            for (guint i = 0; i < arms->len; i++) {
                TrainRequest run = g_array_index(arms, TrainRequest, i);
                run.settings.seed += seed;
                run.fold = fold;
                if (!add_if_missing(db, dataset, run, plan->shared.settings.seed, plan->may_add,
                                    progress, error))
                    return false;
            }
        }
    }
    return true;
}

GPtrArray *study_prepare(Db *db, const Dataset *dataset, const StudyRequest *request,
                         Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) earlier = runs_of_study(db, request->train.name, error);
    Plan plan = {0};
    const bool ok = earlier && make_plan(db, dataset, request, earlier, &plan, progress, error) &&
                    add_runs(db, dataset, request->kind, &plan, progress, error);
    split_free(plan.split);
    return ok ? runs_of_study(db, request->train.name, error) : NULL;
}
