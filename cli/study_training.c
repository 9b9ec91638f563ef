#include "cli/study_training.h"

#include "base/words.h"
#include "cli/stop.h"
#include "cli/study_progress.h"
#include "cli/training.h"
#include "experiment/cluster/pool.h"
#include "experiment/study/arms.h"

#include <stdlib.h>

enum { KEY_DEVICE = 800, KEY_JOBS, KEY_SLURM, KEY_WAIT };

// A cluster's users are asked not to call squeue often.
#define LONGEST_PAUSE_SECONDS 60.0

static void check_devices(const struct argp_state *state, const char *list)
{
    g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", -1);
    Error error;
    for (char **name = names; *name; name++)
        if (!device_parse(g_strstrip(*name), &(DeviceChoice){0}, &error))
            argp_error(state, "%s", error.message);
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    StudyPlace *place = state->input;
    switch (key) {
    case KEY_DEVICE:
        check_devices(state, value);
        place->device = value;
        return 0;
    case KEY_JOBS:
        place->jobs = (int)option_integer(state, "--jobs", value, 1, STUDY_MOST_RUNS);
        return 0;
    case KEY_SLURM:
        place->slurm = true;
        return 0;
    case KEY_WAIT:
        place->wait = true;
        return 0;
    case ARGP_KEY_END:
        if (!place->slurm && (place->wait || place->sbatch))
            argp_error(state, "--wait, and sbatch's options after --, go with --slurm");
        if (place->slurm && place->device && strchr(place->device, ','))
            argp_error(
                state,
                "Slurm gives each run its device; ask for one after --, as in `-- --gpus=1`");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"device", KEY_DEVICE, "NAME", 0,
     "auto (the default: every GPU), cpu, or a list such as cuda:0,cuda:2", 0},
    {"jobs", KEY_JOBS, "N", 0, "Train N runs at once (default: one on each device)", 0},
    {"slurm", KEY_SLURM, NULL, 0,
     "Submit the runs as a Slurm job array; what follows -- goes to sbatch", 0},
    {"wait", KEY_WAIT, NULL, 0, "With --slurm, wait until the jobs have ended", 0},
    {0},
};
const struct argp STUDY_PLACE_PARSER = {.options = options, .parser = parse};

// One run's failure must not cost the others a night. It fails only for what would stop them all.
static bool train_in_turn(const Dataset *dataset, const GPtrArray *runs, const char *device,
                          const volatile sig_atomic_t *interrupt, Error *error)
{
    Progress *progress = terminal_progress();
    for (guint i = 0; i < runs->len && !*interrupt; i++) {
        const Run *run = runs->pdata[i];
        if (run->finished)
            continue;
        progress_note(progress, "Study %s, run %u of %u.", run->study, i + 1, runs->len);
        const TrainRequest request = {.name = run->name, .device = device, .resume = true};
        g_autoptr(Training) training =
            training_start(dataset->db, dataset, &request, progress, error);
        if (training && training_run(training, interrupt, &(TrainingOutcome){0}, error))
            continue;
        if (error->kind == ERROR_BUSY || error->kind == ERROR_MACHINE ||
            error->kind == ERROR_STORAGE)
            return false;
        progress_note(progress, "Run %s failed: %s", run->name, error->message);
    }
    return true;
}

static bool train_here(const Dataset *dataset, const StudyPlace *place, const StudyState *state,
                       bool *stopped, Error *error)
{
    if (state->live)
        return fail_as(error, ERROR_BUSY,
                       "Slurm still has %s of this study; add --slurm to follow them, or cancel "
                       "them with scancel",
                       counted(state->live, "job"));
    g_auto(GStrv) devices = pool_devices(place->device, place->jobs);
    const volatile sig_atomic_t *interrupt = stop_defer();
    const bool ok = devices[1] ? pool_train(dataset, state->runs, devices, interrupt,
                                            terminal_progress(), error)
                               : train_in_turn(dataset, state->runs, devices[0], interrupt, error);
    stop_allow();
    *stopped = *interrupt;
    return ok;
}

static bool wait_for_jobs(Db *db, const char *study, StudyState *state, Error *error)
{
    const double start = seconds_now();
    while (study_state_read(db, study, state, NULL, error)) {
        double trained = 0;
        for (guint i = 0; i < state->runs->len; i++)
            trained += state->statuses[i].trained / state->runs->len;
        progress_advance(terminal_progress(), "Study", state->live ? trained : 1,
                         counted(state->live, "job"));
        if (!state->live)
            return true;
        g_usleep((gulong)(G_USEC_PER_SEC *
                          CLAMP((seconds_now() - start) / 10, 1, LONGEST_PAUSE_SECONDS)));
    }
    return false;
}

static bool train_on_slurm(const Dataset *dataset, const char *study, const StudyPlace *place,
                           StudyState *state, Error *error)
{
    const Submission submission = {place->device, place->jobs, place->sbatch};
    return study_submit(dataset, study, &submission, terminal_progress(), error) &&
           (!place->wait || wait_for_jobs(dataset->db, study, state, error));
}

static bool is_finished(const StudyState *state)
{
    return state->finished == (int)state->runs->len;
}

int study_train(const Dataset *dataset, const char *study, const StudyPlace *place,
                StudyState *state)
{
    Progress *progress = terminal_progress();
    Error error;
    bool stopped = false;
    if (!study_state_read(dataset->db, study, state, NULL, &error))
        return command_failed(&error);
    if (is_finished(state))
        return EXIT_SUCCESS;
    const bool ok = place->slurm ? train_on_slurm(dataset, study, place, state, &error)
                                 : train_here(dataset, place, state, &stopped, &error);
    if (!ok || !study_state_read(dataset->db, study, state, progress, &error))
        return command_failed(&error);
    if (stopped) {
        progress_note(progress, "Stopped and saved. To go on, give the same command again.");
        return EXIT_INTERRUPTED;
    }
    if (is_finished(state))
        return EXIT_SUCCESS;
    study_progress_print(state, stderr);
    if (state->live) {
        progress_note(progress,
                      "Give the same command again, for the progress and in the end the results.");
        return EXIT_SUCCESS;
    }
    error_set(&error, ERROR_FAILURE,
              "%s did not finish; the same command tries again. To give one up, use `cit-runs "
              "--remove NAME`, and leave --seeds out from then on",
              counted(state->runs->len - state->finished, "run"));
    return command_failed(&error);
}
