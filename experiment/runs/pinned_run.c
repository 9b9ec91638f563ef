#include "experiment/runs/pinned_run.h"

#include "base/digest.h"
#include "base/files.h"
#include "dataset/load.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"
#include "model/contents.h"
#include "model/starter/starter.h"
#include "model/train/recipe.h"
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

// A bare backbone does not load as a model, and has seen none of these photos.
static Model *load_ancestor(const TrainSettings *settings)
{
    if (settings->weights)
        return model_load(settings->weights, &(Error){0});
    return settings->starter ? starter_load(&(Error){0}) : NULL;
}

// A model that loses layers it was trained with is another start, and a worse one.
static uint64_t start_digest_of(const Model *ancestor, const TrainSettings *settings)
{
    if (!ancestor)
        return 0;
    const bool loses_gcfm = settings->no_gcfm && !ancestor->architecture.no_gcfm;
    return digest_number(model_digest(ancestor), loses_gcfm);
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

static char *free_name(Db *db, const char *wanted, Error *error)
{
    for (int number = 1;; number++) {
        g_autofree char *name = wanted ? g_strdup(wanted) : g_strdup_printf("run-%d", number);
        bool is_free = false;
        if (!check_name_is_free(db, name, &is_free, error) || (wanted && !is_free))
            return NULL;
        if (is_free)
            return g_steal_pointer(&name);
    }
}

// A study or a subset asks what some labels teach, and the paper's recipe stays the paper's.
static bool may_self_train(const TrainRequest *request)
{
    return !request->no_self_training && !request->study && request->subset == SUBSET_NONE &&
           recipe_named(request->settings.recipe) == recipe_named(NULL);
}

static void store(Db *db, const Split *split, const TrainRequest *request, const char *name,
                  const Model *ancestor, const GPtrArray *photos)
{
    const TrainSettings *settings = &request->settings;
    g_autofree const char **classes = classes_in_use(split->dataset);
    const int64_t id = run_add(db, &(Run){.name = name,
                                          .split = split->id,
                                          .source = settings->weights,
                                          .starter = settings->starter,
                                          .start_digest = start_digest_of(ancestor, settings),
                                          .subset = request->subset,
                                          .fold = request->fold,
                                          .model = settings->model,
                                          .backbone = settings->backbone,
                                          .no_gcfm = settings->no_gcfm,
                                          .self_training = may_self_train(request),
                                          .steps = settings->steps,
                                          .study = request->study,
                                          .study_kind = request->study_kind,
                                          .arm = request->arm,
                                          .recipe = settings->recipe,
                                          .minutes = settings->minutes,
                                          .epochs = settings->epochs,
                                          .size = settings->size,
                                          .batch = settings->batch,
                                          .seed = settings->seed,
                                          .out = request->out,
                                          .classes = classes});
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        run_add_sample(db, id, (int)i, part_of(split, photo), photo->revision);
    }
}

static Run *add_run(Db *db, const Split *split, const TrainRequest *request, Progress *progress,
                    Error *error)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    if (!choose_train(split, request->subset, photos, error))
        return NULL;
    g_autoptr(Model) ancestor = load_ancestor(&request->settings);
    choose_val(split, ancestor, photos, progress);
    if (!db_begin(db, error))
        return NULL;
    g_autofree char *name = free_name(db, request->name, error);
    g_autofree char *folder = name ? run_folder(db, name) : NULL;
    if (!name || !folder_make(folder, error)) {
        db_rollback(db);
        return NULL;
    }
    store(db, split, request, name, ancestor, photos);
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

Run *pinned_run_add(Db *db, const Dataset *dataset, const TrainRequest *request, Progress *progress,
                    Error *error)
{
    g_autoptr(Split) split = pinned_run_split(dataset, request->fold, progress, error);
    if (!split)
        return NULL;
    if (request->fold && !split_use_fold(split, request->fold)) {
        error_set(error, ERROR_FAILURE, NO_FOLDS);
        return NULL;
    }
    return add_run(db, split, request, progress, error);
}

// The run's index for each of the dataset's classes. Every class of a pinned revision has one.
static int *classes_of_run(const Dataset *dataset, const Run *run)
{
    int *classes = g_new0(int, g_strv_length((char **)dataset->classes));
    for (int i = 0; run->classes[i]; i++)
        classes[dataset_class(dataset, run->classes[i])] = i;
    return classes;
}

bool pinned_run_samples(Db *db, const Dataset *dataset, const Run *run, GArray *train, GArray *val,
                        Error *error)
{
    g_autoptr(GArray) pinned = run_load_samples(db, run->id, error);
    g_autofree int *classes = classes_of_run(dataset, run);
    for (guint i = 0; pinned && i < pinned->len; i++) {
        const RunSample *sample = &g_array_index(pinned, RunSample, i);
        const Photo *photo = dataset_photo(dataset, sample->photo);
        GArray *samples = sample->part == PART_TRAIN ? train : val;
        if (photo->state == STATE_MISSING || photo->hash != sample->hash)
            return fail(error, "%s: has %s since run %s began; put it back, or start a new run",
                        photo->file, photo->state == STATE_MISSING ? "gone" : "changed", run->name);
        if (photo->revision == sample->revision) {
            samples_add(samples, photo, photo->fruit, photo->fruit_count, classes);
            continue;
        }
        g_autoptr(GArray) fruit = dataset_load_revision(db, dataset, sample->revision, error);
        if (!fruit)
            return false;
        samples_add(samples, photo, (Fruit *)fruit->data, (int)fruit->len, classes);
    }
    return pinned != NULL;
}
