#include "experiment/study/study.h"

#include "experiment/runs/catalogue.h"
#include "experiment/runs/pinned_run.h"
#include "experiment/runs/runs.h"

enum { REPEATS_DEFAULT_SEEDS = 3 };

bool study_check(const StudyRequest *request, Error *error)
{
    if (request->kind == STUDY_REPEATS && request->seeds == 1 && !request->folds)
        return fail_usage(error, "one run repeats nothing; give --seeds 2 or more, or --folds");
    return run_check_name(request->name, error) &&
           arms_check(request->kind, &request->settings, request->variations, error);
}

// The runs that a study is to have: each arm with each seed, from its own on, and each fold.
typedef struct {
    const char *study, *kind;
    GArray *arms;
    int seeds;
    bool by_fold;
    bool may_add;
    const GPtrArray *stored; // the runs that it has; NULL for none
} Plan;

static void plan_clear(Plan *plan)
{
    g_clear_pointer(&plan->arms, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

static bool plan_new_study(const Split *split, const StudyRequest *request, Plan *plan,
                           Progress *progress, Error *error)
{
    g_autoptr(Run) run = NULL;
    if (!run_find(split->dataset->db, RUN_NAMED, request->name, &run, error))
        return false;
    if (run)
        return fail(error, "there is already a run '%s'; give the study another --name", run->name);
    if (request->folds && !split->settings.folds)
        return fail(error, NO_FOLDS);
    const bool repeats = request->kind == STUDY_REPEATS && !request->folds;
    *plan = (Plan){.study = request->name,
                   .kind = STUDY_NAMES[request->kind],
                   .arms = arms_of(split, request->kind, &request->settings, request->variations,
                                   progress, error),
                   .seeds = request->seeds ? request->seeds
                            : repeats      ? REPEATS_DEFAULT_SEEDS
                                           : 1,
                   .by_fold = request->folds,
                   .may_add = true};
    return plan->arms != NULL;
}

// NULL if some run has the wanted settings, with the variation of them if there is one.
static const Setting *changed_setting(const Db *db, const GPtrArray *runs, RunSettings wanted,
                                      const Arm *variation)
{
    if (variation)
        settings_override(&wanted, &variation->settings, &(Error){0});
    const Setting *changed = NULL;
    for (guint i = 0; i < runs->len; i++) {
        const Setting *differs = run_changed_setting(db, runs->pdata[i], &wanted);
        if (!differs)
            return NULL;
        if (!changed || (variation && !variation->settings.values[differs - SETTINGS]))
            changed = differs;
    }
    return changed;
}

static bool check_same_study(const Db *db, const StudyRequest *request, const GPtrArray *runs,
                             Error *error)
{
    const Run *first = runs->pdata[0];
    const GArray *variations = request->variations;
    const char *changed =
        request->has_kind && !g_str_equal(first->study_kind, STUDY_NAMES[request->kind]) ? "kind"
        : request->folds && !first->fold ? "choice of folds"
                                         : NULL;
    for (guint i = 0; !changed && i < MAX(variations->len, 1); i++) {
        const Setting *setting =
            changed_setting(db, runs, request->settings,
                            variations->len ? &g_array_index(variations, Arm, i) : NULL);
        changed = setting ? setting->name : NULL;
    }
    return !changed ||
           fail_usage(error,
                      "study %s did not begin with this %s, and keeps its settings; leave that "
                      "as it was, or start another with --name",
                      first->study, changed);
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

static bool plan_more_seeds(const Split *split, const StudyRequest *request, const GPtrArray *runs,
                            Plan *plan, Error *error)
{
    const Run *first = runs->pdata[0];
    *plan = (Plan){first->study,   first->study_kind,      g_array_new(FALSE, FALSE, sizeof(Arm)),
                   request->seeds, .by_fold = first->fold, .stored = runs};
    int64_t seed = G_MAXINT64;
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        const Arm arm = {run->arm, run_asked(run)};
        seed = MIN(seed, setting_integer(&arm.settings, SETTING_SEED));
        if (i == 0 || !g_str_equal(run->arm, ((const Run *)runs->pdata[i - 1])->arm))
            g_array_append_val(plan->arms, arm);
    }
    for (guint i = 0; i < plan->arms->len; i++)
        setting_put_integer(&g_array_index(plan->arms, Arm, i).settings, SETTING_SEED, seed);
    return check_unchanged(split->dataset->db, split, first, &plan->may_add, error);
}

// Not by name: once a study's first seed is removed, the next would come again under another.
static bool is_stored(const Plan *plan, const Arm *arm, int64_t seed, int fold)
{
    for (guint i = 0; plan->stored && i < plan->stored->len; i++) {
        const Run *run = plan->stored->pdata[i];
        if (run->fold != fold || !g_str_equal(run->arm, arm->name))
            continue;
        const RunSettings asked = run_asked(run);
        if (setting_integer(&asked, SETTING_SEED) == seed)
            return true;
    }
    return false;
}

static bool add_if_missing(const Split *split, const Plan *plan, const Arm *arm, int repeat,
                           int fold, Progress *progress, Error *error)
{
    NewRun run = {arm->settings, .study = plan->study, .study_kind = plan->kind, .arm = arm->name};
    const int64_t seed =
        (int64_t)(((uint64_t)setting_integer(&arm->settings, SETTING_SEED) + repeat) & G_MAXINT64);
    setting_put_integer(&run.settings, SETTING_SEED, seed);
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%s-%s", run.study, run.arm);
    if (fold) {
        setting_put_integer(&run.settings, SETTING_FOLD, fold);
        g_string_append_printf(name, "-fold%d", fold);
    }
    if (repeat)
        g_string_append_printf(name, "-seed%" G_GINT64_FORMAT, seed);
    run.name = name->str;
    if (is_stored(plan, arm, seed, fold))
        return true;
    if (!run_check_name(run.name, error))
        return false;
    if (!plan->may_add) {
        progress_note(progress,
                      "No run %s: the split or its labels have changed since the study "
                      "began. Start another with --name.",
                      run.name);
        return true;
    }
    g_autoptr(Run) added = pinned_run_add(split, &run, NULL, error);
    return added != NULL;
}

static bool add_runs(const Split *split, const Plan *plan, Progress *progress, Error *error)
{
    const int folds = plan->by_fold ? split->settings.folds : 0;
    if ((int64_t)plan->seeds * MAX(folds, 1) * plan->arms->len > STUDY_MOST_RUNS)
        return fail_usage(error, "that is over %d runs; give fewer --seeds, or vary less",
                          STUDY_MOST_RUNS);
    for (int repeat = 0; repeat < plan->seeds; repeat++)
        for (int fold = plan->by_fold; fold <= folds; fold++)
            for (guint i = 0; i < plan->arms->len; i++)
                if (!add_if_missing(split, plan, &g_array_index(plan->arms, Arm, i), repeat, fold,
                                    progress, error))
                    return false;
    return true;
}

static bool store_study(const Split *split, const StudyRequest *request, Progress *progress,
                        Error *error)
{
    g_autoptr(GPtrArray) runs = runs_of_study(split->dataset->db, request->name, error);
    if (!runs || (runs->len && !check_same_study(split->dataset->db, request, runs, error)))
        return false;
    g_auto(Plan) plan = {0};
    return (runs->len ? plan_more_seeds(split, request, runs, &plan, error)
                      : plan_new_study(split, request, &plan, progress, error)) &&
           add_runs(split, &plan, progress, error);
}

static bool no_such_study(const char *name, Error *error)
{
    return fail_as(error, ERROR_NOT_FOUND,
                   "there is no study '%s'; `cit-runs` lists the runs, and a new study needs its "
                   "kind or --vary",
                   name);
}

bool study_prepare(const Dataset *dataset, const StudyRequest *request, Progress *progress,
                   Error *error)
{
    Db *db = dataset->db;
    g_autoptr(GPtrArray) runs = runs_of_study(db, request->name, error);
    if (!runs)
        return false;
    if (runs->len && !request->seeds)
        return check_same_study(db, request, runs, error);
    if (!runs->len && request->kind == STUDY_SETTINGS && !request->variations->len)
        return no_such_study(request->name, error);
    g_autoptr(Split) split = pinned_run_split(dataset, request->folds, progress, error);
    if (!split || !db_begin(db, error))
        return false;
    if (store_study(split, request, progress, error))
        return db_commit(db, error);
    db_rollback(db);
    return false;
}

GPtrArray *study_runs(Db *db, const char *name, Progress *progress, Error *error)
{
    g_autoptr(GPtrArray) runs =
        runs_gather(db, progress, error) ? runs_of_study(db, name, error) : NULL;
    return runs && (runs->len || no_such_study(name, error)) ? g_steal_pointer(&runs) : NULL;
}
