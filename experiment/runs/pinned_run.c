#include "experiment/runs/pinned_run.h"

#include "base/files.h"
#include "dataset/load.h"
#include "experiment/runs/resolve.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"
#include "experiment/runs/unlabelled.h"
#include "split/overlaps.h"

#include <unistd.h>

static bool choose_train(const Split *split, Subset subset, GPtrArray *photos, Error *error)
{
    const Dataset *dataset = split->dataset;
    int fruit = 0;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        if (labelled_in(split, photo, PART_TRAIN) &&
            (subset == SUBSET_NONE || photo->subset == subset)) {
            g_ptr_array_add(photos, (Photo *)photo);
            fruit += photo_targets(photo);
        }
    }
    return fruit || fail(error, "train has no labelled fruit%s%s; see `cit-status`",
                         subset == SUBSET_NONE ? "" : " in the subset ",
                         subset == SUBSET_NONE ? "" : SUBSET_NAMES[subset]);
}

// Leaves out what would flatter the choice of weights and threshold.
static void choose_val(const Split *split, const Model *ancestor, GPtrArray *photos,
                       Progress *progress)
{
    const Dataset *dataset = split->dataset;
    g_auto(Duplicates) duplicates = duplicates_stored_or_found(split);
    g_autofree bool *copied = copies_in_train(split, duplicates.near, NULL, ancestor);
    g_autofree int *original = duplicates_unmoved(dataset, duplicates.near);
    g_autofree bool *taken = g_new0(bool, dataset->photo_count + 1); // copies count once
    int leaked = 0;
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        if (!labelled_in(split, photo, PART_VAL))
            continue;
        bool *has_copy = &taken[original[photo - dataset->photos]];
        if (copied[photo - dataset->photos])
            leaked++;
        else if (!*has_copy)
            g_ptr_array_add(photos, (Photo *)photo);
        *has_copy = true;
    }
    if (leaked)
        progress_note(progress,
                      "Left out of val: %d with a copy in train, or that the weights trained on.",
                      leaked);
}

// Another dataset in the same folder, or a deleted one, may have left a folder of that name. An
// empty one is from a run that was killed before it was stored.
static bool check_name_is_free(Db *db, const char *name, bool *is_free, Error *error)
{
    g_autoptr(Run) existing = NULL;
    g_autofree char *folder = run_folder(db, name);
    g_autoptr(GPtrArray) study = runs_of_study(db, name, error);
    if (!study || !run_find(db, RUN_NAMED, name, &existing, error))
        return false;
    *is_free = !existing && !study->len &&
               (!g_file_test(folder, G_FILE_TEST_EXISTS) || rmdir(folder) == 0);
    if (existing)
        error_set(error, ERROR_FAILURE, "there is already a run '%s'; choose another --name%s",
                  existing->name, existing->finished ? "" : ", or add --resume");
    else if (study->len)
        error_set(error, ERROR_FAILURE, "there is already a study '%s'; choose another --name",
                  name);
    else if (!*is_free)
        error_set(error, ERROR_FAILURE, "%s: already exists; choose another --name", folder);
    return true;
}

// So that a new run does not take the name of an earlier one that was removed.
static int64_t highest_number(const GPtrArray *runs)
{
    int64_t highest = 0;
    for (guint i = 0; i < runs->len; i++) {
        const char *name = ((const Run *)runs->pdata[i])->name;
        gint64 number = 0;
        if (g_str_has_prefix(name, "run-") &&
            g_ascii_string_to_signed(name + strlen("run-"), 10, 1, G_MAXINT, &number, NULL))
            highest = MAX(highest, number);
    }
    return highest;
}

static char *free_name(Db *db, const char *wanted, Error *error)
{
    g_autoptr(GPtrArray) runs = wanted ? g_ptr_array_new() : runs_all(db, error);
    if (!runs)
        return NULL;
    for (int64_t number = highest_number(runs) + 1;; number++) {
        g_autofree char *name =
            wanted ? g_strdup(wanted) : g_strdup_printf("run-%" G_GINT64_FORMAT, number);
        bool is_free = false;
        if (!check_name_is_free(db, name, &is_free, error) || (wanted && !is_free))
            return NULL;
        if (is_free)
            return g_steal_pointer(&name);
    }
}

static void store(const Split *split, const NewRun *request, const char *name,
                  const Model *ancestor, const GPtrArray *photos)
{
    Db *db = split->dataset->db;
    const RunSettings *settings = &request->settings;
    const TrainSettings train = settings_for_training(settings);
    g_autofree const char **classes = classes_in_use(split->dataset);
    g_autofree char *asked = settings_to_text(settings);
    const int64_t id = run_add(db, &(Run){.name = name,
                                          .split = split->id,
                                          .source = train.weights,
                                          .starter = train.starter,
                                          .start_digest = run_start_digest(ancestor, &train),
                                          .subset = setting_choice(settings, SETTING_SUBSET),
                                          .fold = (int)setting_integer(settings, SETTING_FOLD),
                                          .self_training = settings_self_train(settings),
                                          .asked = asked,
                                          .study = request->study,
                                          .study_kind = request->study_kind,
                                          .arm = request->arm,
                                          .out = request->out,
                                          .classes = classes});
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        run_add_sample(db, id, (int)i, part_of(split, photo), photo->revision);
    }
}

static Run *add_run(const Split *split, const NewRun *request, Progress *progress, Error *error)
{
    Db *db = split->dataset->db;
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    if (!choose_train(split, setting_choice(&request->settings, SETTING_SUBSET), photos, error))
        return NULL;
    const TrainSettings train = settings_for_training(&request->settings);
    g_autoptr(Model) ancestor = run_ancestor(&train);
    choose_val(split, ancestor, photos, progress);
    if (!db_begin(db, error))
        return NULL;
    g_autofree char *name = free_name(db, request->name, error);
    g_autofree char *folder = name ? run_folder(db, name) : NULL;
    if (!name || !folder_make(folder, error)) {
        db_rollback(db);
        return NULL;
    }
    store(split, request, name, ancestor, photos);
    return db_commit(db, error) ? run_choose(db, name, error) : NULL;
}

Split *pinned_run_split(const Dataset *dataset, bool needs_folds, Progress *progress, Error *error)
{
    g_autoptr(Split) none = split_new(dataset);
    if (!dataset_check_present(none, PART_NONE, error))
        return NULL;
    g_autoptr(Split) split = dataset_split(dataset, !needs_folds, progress, error);
    if (!split || split->id)
        return g_steal_pointer(&split);
    error_set(error, ERROR_FAILURE, NO_FOLDS);
    return NULL;
}

Run *pinned_run_add(const Split *split, const NewRun *request, Progress *progress, Error *error)
{
    const int fold = (int)setting_integer(&request->settings, SETTING_FOLD);
    if (!fold)
        return add_run(split, request, progress, error);
    g_autoptr(Split) by_fold = split_load(split->dataset, split->id, error);
    const bool ok = by_fold && (split_use_fold(by_fold, fold) || fail(error, NO_FOLDS));
    return ok ? add_run(by_fold, request, progress, error) : NULL;
}

// The run's index for each of the dataset's classes. Every class of a pinned revision has one.
static int *classes_of_run(const Dataset *dataset, const Run *run)
{
    int *classes = g_new0(int, g_strv_length((char **)dataset->classes));
    for (int i = 0; run->classes[i]; i++)
        classes[dataset_class(dataset, run->classes[i])] = i;
    return classes;
}

static bool load_samples(const Dataset *dataset, const Run *run, GArray *train, GArray *val,
                         Error *error)
{
    g_autoptr(GArray) pinned = run_load_samples(dataset->db, run->id, error);
    g_autofree int *classes = classes_of_run(dataset, run);
    for (guint i = 0; pinned && i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        const Photo *photo = dataset_photo(dataset, sample->photo);
        GArray *samples = sample->part == PART_TRAIN ? train : val;
        if (photo->state == STATE_MISSING || photo->hash != sample->hash)
            return fail(error, "%s: has %s since run %s began; put it back, or start a new run",
                        photo->file, photo->state == STATE_MISSING ? "gone" : "changed", run->name);
        if (photo->revision == sample->revision)
            samples_add(samples, photo, photo->fruit, photo->fruit_count, classes);
        else if (!samples_add_revision(samples, dataset, photo, sample->revision, classes, error))
            return false;
    }
    return pinned != NULL;
}

// A study's runs go alike, so all take their anchors and schedule from its first run's photos.
static bool load_whole(const Dataset *dataset, const Run *run, GArray *whole, Error *error)
{
    g_autoptr(GPtrArray) runs = runs_of_study(dataset->db, run->study, error);
    g_autoptr(GArray) val = samples_new();
    return runs && (!runs->len || load_samples(dataset, runs->pdata[0], whole, val, error));
}

RunJob *pinned_run_job(const Dataset *dataset, const Run *run, Progress *progress, Error *error)
{
    g_autoptr(RunJob) job = run_job_new();
    job->name = g_strdup(run->name);
    job->settings = run_asked(run);
    job->start_digest = run->start_digest;
    job->classes = g_strdupv((char **)run->classes);
    const bool ok = load_samples(dataset, run, job->train, job->val, error) &&
                    samples_add_fingerprints(dataset, job->train, job->fingerprints, error) &&
                    (!run->study || load_whole(dataset, run, job->whole, error)) &&
                    (!run->self_training || unlabelled_samples(dataset->db, dataset, run,
                                                               job->unlabelled, progress, error));
    return ok ? g_steal_pointer(&job) : NULL;
}
