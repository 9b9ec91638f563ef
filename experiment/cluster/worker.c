#include "experiment/cluster/worker.h"

#include "base/slurm.h"
#include "experiment/cluster/frozen.h"
#include "experiment/cluster/slurm.h"
#include "experiment/runs/folder.h"
#include "experiment/runs/runs.h"

// A job that was granted a GPU must not spend its days on the CPU.
static const char *device_to_open(const char *asked)
{
    const bool is_auto = !asked || g_ascii_strcasecmp(asked, "auto") == 0;
    return is_auto && slurm_number("SLURM_GPUS_ON_NODE") ? "cuda" : asked;
}

static WorkerEnd train_frozen(Attempt attempt, const char *device_name, Error *error)
{
    g_autoptr(RunJob) job = frozen_read(attempt.folder, error);
    if (!job)
        return WORKER_FAILED;
    g_autoptr(Device) device =
        device_open(device_to_open(device_name), PRECISION_AUTO, &attempt.log->progress, error);
    if (!device)
        return WORKER_NO_DEVICE;
    attempt.device = device;
    TrainResult result;
    if (!run_job_train(job, &attempt, &result, error))
        return WORKER_FAILED;
    return result.finished ? WORKER_FINISHED : WORKER_STOPPED;
}

WorkerEnd worker_train(const char *folder, const char *device,
                       const volatile sig_atomic_t *interrupt, Error *error)
{
    if (!run_folder_has(folder, ".")) {
        error_set(error, ERROR_NOT_FOUND,
                  "%s: no such folder; the run was removed, or this machine cannot see it", folder);
        return WORKER_FAILED;
    }
    g_auto(RunLock) lock = run_lock(folder, error);
    g_auto(RunRecord) record = record_new();
    if (lock < 0 || !record_read(folder, &record, error))
        return WORKER_FAILED;
    if (record.finished)
        return WORKER_FINISHED;
    const double before = record.trained;
    g_auto(RunLog) log = run_log_open(folder, NULL);
    const Attempt attempt = {folder, .interrupt = interrupt, .log = &log, .record = &record};
    WorkerEnd end = train_frozen(attempt, device, error);
    // With too little time to get anywhere, it would be requeued for ever.
    if (end == WORKER_STOPPED && *interrupt == WORKER_TIME_SIGNAL &&
        record.trained > before + 1e-12) {
        run_log_write(&log, "The job's time is nearly up; asking Slurm to requeue it.");
        end = slurm_requeue_this_job(error) ? end : WORKER_FAILED;
    }
    if (end == WORKER_FAILED || end == WORKER_NO_DEVICE)
        attempt_failed(&attempt, error);
    return end;
}

char **worker_command(const char *run, const char *device)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_build_filename(RUNS_FOLDER, run, NULL);
    const char *words[] = {program, "study", "--worker", folder, device ? "--device" : NULL,
                           device,  NULL};
    return g_strdupv((char **)words);
}
