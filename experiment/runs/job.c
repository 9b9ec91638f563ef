#include "experiment/runs/job.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/version.h"
#include "base/words.h"
#include "experiment/runs/folder.h"
#include "experiment/runs/resolve.h"
#include "experiment/runs/settings_file.h"
#include "model/contents.h"
#include "model/starter/starter.h"

RunJob *run_job_new(void)
{
    const RunJob job = {.train = samples_new(),
                        .val = samples_new(),
                        .unlabelled = samples_new(),
                        .whole = samples_new(),
                        .fingerprints = g_array_new(FALSE, FALSE, sizeof(Fingerprint)),
                        .paths = g_string_chunk_new(1 << 16)};
    return g_memdup2(&job, sizeof job);
}

void run_job_free(RunJob *job)
{
    if (!job)
        return;
    g_free(job->name);
    g_strfreev(job->classes);
    g_array_unref(job->train);
    g_array_unref(job->val);
    g_array_unref(job->unlabelled);
    g_array_unref(job->whole);
    g_array_unref(job->fingerprints);
    g_string_chunk_free(job->paths);
    g_free(job);
}

Model *run_ancestor(const TrainSettings *settings)
{
    if (settings->weights)
        return model_load(settings->weights, &(Error){0});
    return settings->starter ? starter_load(&(Error){0}) : NULL;
}

// A model that loses layers it was trained with is another start, and a worse one.
uint64_t run_start_digest(const Model *ancestor, const TrainSettings *settings)
{
    if (!ancestor)
        return 0;
    const bool loses_gcfm = settings->no_gcfm && !ancestor->architecture.no_gcfm;
    return digest_number(model_digest(ancestor), loses_gcfm);
}

// A study's run may begin days after the others.
static bool check_start(const RunJob *job, const TrainSettings *settings, Error *error)
{
    g_autoptr(Model) ancestor = job->start_digest ? run_ancestor(settings) : NULL;
    return !ancestor || run_start_digest(ancestor, settings) == job->start_digest ||
           fail(error, "%s: has changed since run %s was set up; put it back, or start a new run",
                settings->weights ? settings->weights : STARTER_NAME, job->name);
}

typedef struct {
    const RunJob *job;
    const Attempt *attempt;
} Recorder;

static bool write_settings(const char *folder, const RunSettings *settings, Error *error)
{
    g_autofree char *path = path_join(folder, RUN_SETTINGS_FILE);
    g_autofree char *lines = settings_file_text(settings);
    g_autofree char *text = g_strconcat("# Trained by cit " CIT_VERSION
                                        ". `cit-train --settings FILE` trains a new run "
                                        "with these settings.\n",
                                        lines, NULL);
    return file_write(path, text, strlen(text), error);
}

static bool record_start(const TrainSettings *settled, void *context, Error *error)
{
    const Recorder *recorder = context;
    const Attempt *attempt = recorder->attempt;
    RunRecord *record = attempt->record;
    if (!settings_check_settled(&recorder->job->settings, settled, error))
        return false;
    record->settings = settings_in_full(&recorder->job->settings, settled);
    record->outcome.version = CIT_VERSION;
    record->outcome.device = g_intern_string(device_description(attempt->device));
    record->failure = NULL;
    if (!write_settings(attempt->folder, &record->settings, error) ||
        !record_write(attempt->folder, record, error))
        return false;
    if (attempt->recorded)
        attempt->recorded(attempt->context);
    return true;
}

// A point that cannot be written is no reason to stop training: the next one brings it along.
static void record_point(const TrainPoint *point, bool best, void *context)
{
    const Attempt *attempt = ((const Recorder *)context)->attempt;
    RunRecord *record = attempt->record;
    record_add_point(record, (RunPoint){.epoch = point->epoch,
                                        .seconds = point->seconds,
                                        .box_loss = point->box_loss,
                                        .object_loss = point->object_loss,
                                        .class_loss = point->class_loss,
                                        .map50 = point->map50,
                                        .map50_95 = point->map50_95});
    record->trained = attempt->log->trained;
    RunOutcome *outcome = &record->outcome;
    outcome->epochs = point->epoch;
    if (best) {
        outcome->best_epoch = point->epoch;
        outcome->map50 = point->map50;
        outcome->map50_95 = point->map50_95;
    }
    record_write(attempt->folder, record, &(Error){0});
    if (attempt->recorded)
        attempt->recorded(attempt->context);
}

static bool record_end(const Attempt *attempt, const TrainResult *result, Error *error)
{
    RunRecord *record = attempt->record;
    record->finished = result->finished;
    record->trained = result->finished ? 1 : fmax(record->trained, attempt->log->trained);
    record->outcome.epochs = result->epochs;
    record->outcome.best_epoch = result->best.epoch;
    record->outcome.map50 = result->best.map50;
    record->outcome.map50_95 = result->best.map50_95;
    record->pseudo_labelled = result->pseudo_labelled;
    run_log_write(attempt->log, result->finished ? "Finished." : "Stopped and saved.");
    if (!record_write(attempt->folder, record, error))
        return false;
    if (result->finished)
        run_folder_delete(attempt->folder, RUN_JOB_FILE);
    return true;
}

bool run_job_train(const RunJob *job, const Attempt *attempt, TrainResult *result, Error *error)
{
    const Recipe recipe = settings_recipe(&job->settings);
    const TrainJob work = {
        .settings = settings_for_training(&job->settings),
        .recipe = &recipe,
        .leaves_time = attempt->leaves_time,
        .classes = (const char *const *)job->classes,
        .train = (Sample *)job->train->data,
        .train_count = (int)job->train->len,
        .val = (Sample *)job->val->data,
        .val_count = (int)job->val->len,
        .fingerprints = job->fingerprints,
        .folder = attempt->folder,
        .resume = run_folder_has(attempt->folder, TRAIN_LAST_FILE),
        .interrupt = attempt->interrupt,
        .progress = &attempt->log->progress,
        .started = record_start,
        .record = record_point,
        .record_context = &(Recorder){job, attempt},
        .whole = (Sample *)job->whole->data,
        .whole_count = (int)job->whole->len,
        .unlabelled = (Sample *)job->unlabelled->data,
        .unlabelled_count = (int)job->unlabelled->len,
    };
    if (!work.resume) {
        record_clear(attempt->record);
        *attempt->record = record_new();
    }
    progress_note(work.progress, "%s run %s, on %s with %d for validation.",
                  work.resume ? "Resuming" : "Starting", job->name,
                  counted(work.train_count, "photo"), work.val_count);
    return (work.resume || check_start(job, &work.settings, error)) &&
           train(attempt->device, &work, result, error) && record_end(attempt, result, error);
}

void attempt_failed(const Attempt *attempt, const Error *cause)
{
    g_autofree char *line = g_strconcat("Failed: ", cause->message, NULL);
    run_log_write(attempt->log, line);
    attempt->record->failure = g_intern_string(cause->message);
    record_write(attempt->folder, attempt->record, &(Error){0});
}
