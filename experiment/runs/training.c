#include "experiment/runs/training.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "experiment/runs/pinned_run.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"
#include "experiment/runs/unlabelled.h"
#include "experiment/runs/weights.h"
#include "model/model.h"
#include "model/train/job_size.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_FILE ".lock"

struct Training {
    Db *db;
    Progress *progress;
    Device *device;
    Run *run;
    bool resume;
    const char *out;
    char *folder, *weights;
    int lock; // the system lets go of it however the process ends
    GArray *train, *val, *unlabelled;
    GArray *fingerprints; // of `train`
    GArray *whole;        // what a study's first run trains on; empty outside one
};

static bool check_out(const char *out, Error *error)
{
    if (!out)
        return true;
    if (!*path_name(out) || g_file_test(out, G_FILE_TEST_IS_DIR))
        return fail_usage(error, "--out takes a file, such as model.safetensors, not '%s'", out);
    g_autofree char *folder = g_path_get_dirname(out), *lock = path_join(folder, LOCK_FILE);
    if (g_strv_contains((const char *const[]){TRAIN_BEST_FILE, TRAIN_LAST_FILE, NULL},
                        path_name(out)) &&
        g_file_test(lock, G_FILE_TEST_EXISTS))
        return fail(error, "%s: belongs to a run, whose scores rest on it; choose another --out",
                    out);
    const bool exists = g_file_test(out, G_FILE_TEST_EXISTS);
    g_autoptr(Model) earlier = exists ? model_load(out, error) : NULL;
    if (exists && !earlier)
        return fail(error, "%s: exists, and is not a cit model; choose another --out", out);
    return folder_check_writable(folder, error);
}

bool training_check(const TrainRequest *request, Error *error)
{
    const char *weights = request->settings.weights;
    if (!train_check_settings(&request->settings, error) ||
        (request->name && !run_check_name(request->name, error)))
        return false;
    return (!weights || request->resume || weights_check(weights, error)) &&
           check_out(request->out, error);
}

static bool differs(const char *given, const char *pinned)
{
    return given && (!pinned || g_ascii_strcasecmp(given, pinned) != 0);
}

static bool weights_differ(Db *db, const char *given, const char *pinned)
{
    g_autofree char *first = given ? db_stored_path(db, given) : NULL;
    g_autofree char *second = pinned ? db_stored_path(db, pinned) : NULL;
    return g_strcmp0(first, second) != 0;
}

TrainSettings run_settings(const Run *run)
{
    return (TrainSettings){.model = run->model,
                           .backbone = run->backbone,
                           .no_gcfm = run->no_gcfm,
                           .recipe = run->recipe,
                           .weights = run->source,
                           .starter = run->starter,
                           .minutes = run->minutes,
                           .epochs = run->epochs,
                           .steps = run->steps,
                           .size = run->size,
                           .batch = run->batch,
                           .seed = run->seed};
}

const char *training_changed_option(Db *db, const TrainRequest *request, const Run *run)
{
    const TrainSettings *given = &request->settings;
    const struct {
        const char *option;
        bool differs;
    } options[] = {
        {"--model", differs(given->model, run->model)},
        {"--backbone", differs(given->backbone, run->backbone)},
        {"--no-gcfm", given->no_gcfm && !run->no_gcfm},
        {"--no-self-training", request->no_self_training && run->self_training},
        {"--fold", request->fold && request->fold != run->fold},
        {"--recipe", differs(given->recipe, run->recipe)},
        {"--weights",
         request->has_weights && (run->starter || weights_differ(db, given->weights, run->source))},
        {"--minutes", given->minutes && given->minutes != run->minutes},
        {"--epochs", given->epochs && given->epochs != run->epochs},
        {"--size", given->size && given->size != run->size},
        {"--batch", given->batch && given->batch != run->batch},
        {"--seed", request->has_seed && given->seed != run->seed},
        {"--subset", request->subset != SUBSET_NONE && request->subset != run->subset},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].differs)
            return options[i].option;
    return NULL;
}

static bool check_resumable(Db *db, const TrainRequest *request, const Run *run, Error *error)
{
    if (!run)
        return fail_as(error, ERROR_NOT_FOUND,
                       "there is no run to resume; start one without --resume");
    if (run->imported)
        return fail(error, "run %s was imported, and cannot be trained", run->name);
    // Repeating the first command with --resume added is fine; changing it is not.
    const char *changed = training_changed_option(db, request, run);
    if (changed)
        return fail_usage(error,
                          "run %s did not begin with this %s, and keeps its settings; leave "
                          "the option out, or start a new run from its --weights",
                          run->name, changed);
    g_autofree char *weights = run->finished ? run_saved_weights(db, run, error) : NULL;
    return weights || !run->finished;
}

static Run *run_to_resume(Db *db, const TrainRequest *request, Error *error)
{
    g_autoptr(Run) run = request->name ? run_choose(db, request->name, error) : NULL;
    if (request->name && !run)
        return NULL;
    if ((!run && !run_find(db, RUN_UNFINISHED, NULL, &run, error)) ||
        (!run && !run_find(db, RUN_TRAINED, NULL, &run, error)))
        return NULL;
    return check_resumable(db, request, run, error) ? g_steal_pointer(&run) : NULL;
}

// A kill in the middle of a save leaves GLib's temporary file, which is as large as the weights.
static void remove_unfinished_saves(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (g_regex_match_simple("^(best|last)\\.safetensors\\.[A-Z0-9]{6}$", name, 0, 0)) {
            g_autofree char *file = path_join(folder, name);
            unlink(file);
        }
}

static bool lock_run(Training *training, Error *error)
{
    g_autofree char *path = path_join(training->folder, LOCK_FILE);
    if (!folder_make(training->folder, error))
        return false;
    training->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (training->lock < 0 || flock(training->lock, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK
                   ? fail_as(error, ERROR_BUSY, "run %s is being trained by another cit",
                             training->run->name)
                   : fail(error, "%s: %s", path, g_strerror(errno));
    remove_unfinished_saves(training->folder);
    // Whoever held the lock may have finished the run since it was read.
    g_autoptr(Run) before = training->run;
    training->run = run_choose(training->db, before->name, error);
    return training->run != NULL;
}

// A study's runs go alike, so all take their anchors and schedule from its first run's photos.
static bool load_whole(Training *training, const Dataset *dataset, Error *error)
{
    if (!training->run->study)
        return true;
    g_autoptr(GPtrArray) runs = runs_of_study(training->db, training->run->study, error);
    g_autoptr(GArray) val = samples_new();
    return runs &&
           pinned_run_samples(training->db, dataset, runs->pdata[0], training->whole, val, error);
}

static bool load_samples(Training *training, const Dataset *dataset, Error *error)
{
    Db *db = training->db;
    const Run *run = training->run;
    if (!pinned_run_samples(db, dataset, run, training->train, training->val, error) ||
        !samples_add_fingerprints(dataset, training->train, training->fingerprints, error) ||
        !load_whole(training, dataset, error))
        return false;
    return !run->self_training ||
           unlabelled_samples(db, dataset, run, training->unlabelled, training->progress, error);
}

Training *training_start(Db *db, const Dataset *dataset, const TrainRequest *request,
                         Progress *progress, Error *error)
{
    const double seconds =
        request->resume ? INFINITY : train_cpu_seconds(&request->settings, dataset->photo_count);
    Device *device = device_open_for(seconds, request->device, PRECISION_AUTO, progress, error);
    g_autoptr(Training) training = g_new(Training, 1);
    *training = (Training){.db = db,
                           .progress = progress,
                           .device = device,
                           .resume = request->resume,
                           .lock = -1,
                           .train = samples_new(),
                           .val = samples_new(),
                           .unlabelled = samples_new(),
                           .fingerprints = g_array_new(FALSE, FALSE, sizeof(Fingerprint)),
                           .whole = samples_new()};
    if (!training->device)
        return NULL;
    training->run = request->resume ? run_to_resume(db, request, error)
                                    : pinned_run_add(db, dataset, request, progress, error);
    if (!training->run)
        return NULL;
    training->folder = run_folder(db, training->run->name);
    if (!lock_run(training, error))
        return NULL;
    training->out = request->out ? request->out : training->run->out;
    const bool ok = training->run->finished || load_samples(training, dataset, error);
    return ok ? g_steal_pointer(&training) : NULL;
}

void training_free(Training *training)
{
    if (training->lock >= 0)
        close(training->lock);
    g_clear_pointer(&training->device, device_close);
    run_free(training->run);
    g_array_unref(training->train);
    g_array_unref(training->val);
    g_array_unref(training->unlabelled);
    g_array_unref(training->fingerprints);
    g_array_unref(training->whole);
    g_free(training->folder);
    g_free(training->weights);
    g_free(training);
}

// A point that cannot be stored is no reason to stop training.
static void record_point(const TrainPoint *point, void *context)
{
    const Training *training = context;
    Error error;
    if (db_begin(training->db, &error)) {
        run_add_point(training->db, training->run->id,
                      (RunPoint){.epoch = point->epoch,
                                 .seconds = point->seconds,
                                 .box_loss = point->box_loss,
                                 .object_loss = point->object_loss,
                                 .class_loss = point->class_loss,
                                 .map50 = point->map50,
                                 .map50_95 = point->map50_95});
        if (db_commit(training->db, &error))
            return;
    }
    progress_note(training->progress, "The training curve lacks epoch %d: %s", point->epoch,
                  error.message);
}

static void remove_if_empty(const Training *training)
{
    g_autofree char *weights = run_weights(training->db, training->run->name);
    g_autofree char *lock = path_join(training->folder, LOCK_FILE);
    Error ignored; // the failure that led here is the one to report
    if (g_file_test(weights, G_FILE_TEST_EXISTS) || !db_begin(training->db, &ignored))
        return;
    run_remove(training->db, training->run->id);
    g_autofree char *all_runs = g_path_get_dirname(training->folder);
    if (db_commit(training->db, &ignored) && unlink(lock) == 0 && rmdir(training->folder) == 0)
        rmdir(all_runs);
}

static bool finish(const Training *training, const TrainResult *result, Error *error)
{
    const TrainSettings *settled = &result->settled;
    g_autofree char *outcome =
        g_strdup_printf("model %s, recipe %s, %d px, batch %d, %d epochs, best at %d; %s",
                        settled->model, settled->recipe, settled->size, settled->batch,
                        result->epochs, result->best.epoch, device_description(training->device));
    if (!db_begin(training->db, error))
        return false;
    run_finish(training->db, training->run->id, outcome, result->pseudo_labelled);
    return db_commit(training->db, error);
}

static bool train_run(Training *training, const volatile sig_atomic_t *interrupt,
                      TrainResult *result, Error *error)
{
    const Run *run = training->run;
    TrainSettings settings = run_settings(run);
    if (settings.steps) // or a small subset's epochs would end first
        settings.epochs = 0;
    const TrainJob job = {
        .settings = settings,
        .classes = run->classes,
        .train = (Sample *)training->train->data,
        .train_count = (int)training->train->len,
        .val = (Sample *)training->val->data,
        .val_count = (int)training->val->len,
        .fingerprints = training->fingerprints,
        .folder = training->folder,
        .resume = training->resume,
        .interrupt = interrupt,
        .progress = training->progress,
        .record = record_point,
        .record_context = training,
        .whole = (Sample *)training->whole->data,
        .whole_count = (int)training->whole->len,
        .unlabelled = (Sample *)training->unlabelled->data,
        .unlabelled_count = (int)training->unlabelled->len,
    };
    g_autofree char *last = path_join(training->folder, TRAIN_LAST_FILE);
    const bool saved = g_file_test(last, G_FILE_TEST_EXISTS);
    if (job.resume && !saved && !run->study)
        progress_note(training->progress, "There is no %s to go on from.", last);
    progress_note(training->progress, "%s run %s, on %s with %d for validation.",
                  job.resume && saved ? "Resuming" : "Starting", run->name,
                  counted(job.train_count, "photo"), job.val_count);
    if (!train(training->device, &job, result, error)) {
        if (!run->study) // which would lose its place in the study
            remove_if_empty(training);
        return false;
    }
    return !result->finished || finish(training, result, error);
}

static bool copy_out(const Training *training, Error *error)
{
    g_autofree char *folder = g_path_get_dirname(training->out);
    g_autoptr(GBytes) weights = file_read(training->weights, G_MAXSSIZE, error);
    // Checked again, since a file may have appeared there during the training.
    if (weights && check_out(training->out, error) && folder_make(folder, error) &&
        file_write(training->out, g_bytes_get_data(weights, NULL), g_bytes_get_size(weights),
                   error))
        return true;
    progress_note(training->progress, "The run's weights are in %s.", training->weights);
    return false;
}

bool training_run(Training *training, const volatile sig_atomic_t *interrupt,
                  TrainingOutcome *outcome, Error *error)
{
    const Run *run = training->run;
    *outcome = (TrainingOutcome){.run = run->name,
                                 .study = run->study,
                                 .train_photos = (int)training->train->len,
                                 .val_photos = (int)training->val->len,
                                 .finished_before = run->finished,
                                 .result = {.finished = run->finished}};
    if (!run->finished && !train_run(training, interrupt, &outcome->result, error))
        return false;
    outcome->weights = training->weights = run_weights(training->db, run->name);
    return !outcome->result.finished || !training->out || copy_out(training, error);
}
