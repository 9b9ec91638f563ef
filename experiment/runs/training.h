// Training from a dataset, as a run that can be stopped, resumed and traced.
#pragma once

#include "experiment/runs/rivals.h"

typedef struct {
    RunSettings settings;
    const char *name; // NULL: a new one, or with `resume` the newest unfinished run
    const char *out;  // receives a copy of the best weights; may be NULL
    const char *device;
    bool resume; // any setting that is given must then be the run's own
} TrainRequest;

// What can be checked without the dataset, so that a slip is caught before any long work.
bool training_check(const TrainRequest *request, Error *error);

typedef struct Training Training;

// Stores a new run, making the default split if there is none, or finds the one to resume. The run
// stays locked against other trainers until it is freed. It borrows `db`, and `dataset`, which
// has its subsets.
Training *training_start(Db *db, const Dataset *dataset, const TrainRequest *request,
                         Progress *progress, Error *error);
void training_free(Training *training);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Training, training_free)

// The Training owns the strings.
typedef struct {
    const char *run, *weights;
    int train_photos, val_photos;
    bool finished_before; // there was nothing to resume, and `result` says no more than that
    TrainResult result;
    Standing standing; // once it has finished, outside a study
} TrainingOutcome;

// Trains until done, or until `interrupt` is set. A run that fails before it has saved anything is
// removed, which frees its name.
bool training_run(Training *training, const volatile sig_atomic_t *interrupt,
                  TrainingOutcome *outcome, Error *error);
