// A study's runs as Slurm's jobs: how each stands, and submitting those that need it.
#pragma once

#include "experiment/cluster/slurm.h"
#include "experiment/runs/catalogue.h"

// The arrays are in the same order.
typedef struct {
    GPtrArray *runs; // of Run
    RunStatus *statuses;
    SlurmState *jobs; // nothing is known of them where Slurm is missing
    int finished, live;
} StudyState;

// Gathers what workers have done, and asks Slurm after any jobs. It replaces `state`, which begins
// zeroed.
bool study_state_read(Db *db, const char *study, StudyState *state, Progress *progress,
                      Error *error);
void study_state_clear(StudyState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StudyState, study_state_clear)

typedef struct {
    const char *device; // for each worker; may be NULL
    int at_once;
    char **options; // for sbatch; NULL takes those of the study's last submission
} Submission;

// Submits, as one job array, each run that is not finished, queued or being trained.
bool study_submit(const Dataset *dataset, const char *study, const Submission *submission,
                  Progress *progress, Error *error);
