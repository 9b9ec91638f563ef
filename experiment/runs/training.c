#include "experiment/runs/training.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "experiment/runs/folder.h"
#include "experiment/runs/pinned_run.h"
#include "experiment/runs/resolve.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/weights.h"
#include "model/train/job_size.h"

struct Training {
    Db *db;
    Progress *progress;
    Device *device;
    Run *run;
    bool resume;
    const char *out;
    char *folder, *weights;
    RunLock lock;
    RunJob *job; // NULL if the run had finished
    RunRecord record;
};

static bool check_out(const char *out, Error *error)
{
    if (!out)
        return true;
    if (!*path_name(out) || g_file_test(out, G_FILE_TEST_IS_DIR))
        return fail_usage(error, "--out takes a file, such as model.safetensors, not '%s'", out);
    g_autofree char *folder = g_path_get_dirname(out), *lock = path_join(folder, RUN_LOCK_FILE);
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
    const char *weights = settings_weights_file(&request->settings);
    if (!settings_check(&request->settings, error) ||
        (request->name && !run_check_name(request->name, error)))
        return false;
    return (!weights || request->resume || weights_check(weights, error)) &&
           check_out(request->out, error);
}

static bool check_resumable(Db *db, const TrainRequest *request, const Run *run, Error *error)
{
    if (!run)
        return fail_as(error, ERROR_NOT_FOUND,
                       "there is no run to resume; start one without --resume");
    if (run->imported || run->built_in)
        return fail(error, "run %s was %s, and cannot be resumed", run->name,
                    run->imported ? "imported" : "built into cit");
    // Repeating the first command with --resume added is fine; changing it is not.
    const Setting *changed = run_changed_setting(db, run, &request->settings);
    if (changed)
        return fail_usage(error,
                          "run %s did not begin with this %s, and keeps its settings; leave "
                          "the option out, or start a new run from its --weights",
                          run->name, changed->name);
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

static Run *new_run(const Dataset *dataset, const TrainRequest *request, Progress *progress,
                    Error *error)
{
    g_autoptr(Split) split =
        pinned_run_split(dataset, request->settings.values[SETTING_FOLD], progress, error);
    const NewRun run = {request->settings, .name = request->name, .out = request->out};
    return split ? pinned_run_add(split, &run, progress, error) : NULL;
}

static bool lock_run(Training *training, Error *error)
{
    training->folder = run_folder(training->db, training->run->name);
    training->lock = run_lock(training->folder, error);
    if (training->lock < 0)
        return false;
    // Whoever held the lock may have finished the run since it was read.
    g_autoptr(Run) before = training->run;
    training->run = run_choose(training->db, before->name, error);
    return training->run != NULL;
}

Training *training_start(Db *db, const Dataset *dataset, const TrainRequest *request,
                         Progress *progress, Error *error)
{
    const TrainSettings settings = settings_for_training(&request->settings);
    const double seconds =
        request->resume ? INFINITY : train_cpu_seconds(&settings, dataset->photo_count);
    Device *device = device_open_for(seconds, request->device, PRECISION_AUTO, progress, error);
    g_autoptr(Training) training = g_new(Training, 1);
    *training = (Training){.db = db,
                           .progress = progress,
                           .device = device,
                           .resume = request->resume,
                           .lock = -1,
                           .record = record_new()};
    if (!training->device)
        return NULL;
    training->run = request->resume ? run_to_resume(db, request, error)
                                    : new_run(dataset, request, progress, error);
    if (!training->run || !lock_run(training, error))
        return NULL;
    training->out = request->out ? request->out : training->run->out;
    if (training->run->finished)
        return g_steal_pointer(&training);
    training->job = pinned_run_job(dataset, training->run, progress, error);
    const bool ok = training->job && record_read(training->folder, &training->record, error);
    return ok ? g_steal_pointer(&training) : NULL;
}

void training_free(Training *training)
{
    run_unlock(training->lock);
    g_clear_pointer(&training->device, device_close);
    run_free(training->run);
    run_job_free(training->job);
    record_clear(&training->record);
    g_free(training->folder);
    g_free(training->weights);
    g_free(training);
}

// What cannot be stored now is no reason to stop training: it comes with the next.
static void store_so_far(void *context)
{
    const Training *training = context;
    record_store(training->db, training->run, &training->record, &(Error){0});
}

static void remove_if_empty(const Training *training)
{
    g_autofree char *weights = run_weights(training->db, training->run->name);
    Error ignored; // the failure that led here is the one to report
    if (g_file_test(weights, G_FILE_TEST_EXISTS) || !db_begin(training->db, &ignored))
        return;
    run_remove(training->db, training->run->id);
    if (db_commit(training->db, &ignored))
        run_folder_remove(training->folder);
}

static bool train_run(Training *training, const volatile sig_atomic_t *interrupt,
                      TrainingOutcome *outcome, Error *error)
{
    const Run *run = training->run;
    if (training->resume && !run->study && !run_folder_has(training->folder, TRAIN_LAST_FILE))
        progress_note(training->progress, "There is no %s/" TRAIN_LAST_FILE " to go on from.",
                      training->folder);
    g_auto(RunLog) log = run_log_open(training->folder, training->progress);
    const Attempt attempt = {
        training->folder,  training->device, interrupt, &log,
        &training->record, store_so_far,     training,  run_has_rivals(training->db, run)};
    TrainResult *result = &outcome->result;
    if (!run_job_train(training->job, &attempt, result, error)) {
        attempt_failed(&attempt, error);
        if (!run->study) // which would lose its place in the study
            remove_if_empty(training);
        return false;
    }
    if (!result->finished) {
        store_so_far(training);
        return true;
    }
    if (!run->study)
        outcome->standing =
            standing_among_rivals(training->db, run, training->job, training->device,
                                  result->seconds_left, &log.progress);
    return record_store(training->db, run, &training->record, error);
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
                                 .train_photos = training->job ? (int)training->job->train->len : 0,
                                 .val_photos = training->job ? (int)training->job->val->len : 0,
                                 .finished_before = run->finished,
                                 .result = {.finished = run->finished}};
    if (!run->finished && !train_run(training, interrupt, outcome, error))
        return false;
    outcome->weights = training->weights = run_weights(training->db, run->name);
    return !outcome->result.finished || !training->out || copy_out(training, error);
}
