// All that it takes to train a run, with no database: cit-train, a study's workers and Slurm's jobs
// all train through this.
#pragma once

#include "experiment/runs/log.h"
#include "experiment/runs/record.h"
#include "model/model.h"
#include "model/train/train.h"

typedef struct {
    char *name;
    RunSettings settings;
    uint64_t start_digest; // as in Run
    char **classes;
    GArray *train, *val, *unlabelled; // of Sample
    GArray *whole;                    // what a study's first run trains on; empty outside one
    GArray *fingerprints;             // of `train`
    GStringChunk *paths;              // for samples that have no dataset to borrow theirs from
} RunJob;

// With empty arrays, and nothing else.
RunJob *run_job_new(void);
void run_job_free(RunJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunJob, run_job_free)

// The cit model that a run begins from. NULL for a start from scratch or from a bare backbone.
Model *run_ancestor(const TrainSettings *settings);
uint64_t run_start_digest(const Model *ancestor, const TrainSettings *settings);

// One sitting of a run's training.
typedef struct {
    const char *folder; // locked by the caller
    Device *device;
    const volatile sig_atomic_t *interrupt;
    RunLog *log;
    RunRecord *record; // as read from the folder; kept up to date, there too
    // Called once training has begun, and after each validation; may be NULL.
    void (*recorded)(void *context);
    void *context;
    bool leaves_time; // see TrainJob
} Attempt;

// Goes on from the folder's checkpoint, if it has one. It writes nothing outside the folder.
bool run_job_train(const RunJob *job, const Attempt *attempt, TrainResult *result, Error *error);

// Leaves the cause in the log and the record, as far as they can be written.
void attempt_failed(const Attempt *attempt, const Error *cause);
