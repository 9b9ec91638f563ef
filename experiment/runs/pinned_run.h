// What a run trains on: chosen once, stored, and read back alike for its start and every resume.
#pragma once

#include "db/runs.h"
#include "db/splits.h"
#include "experiment/runs/training.h"

#define NO_FOLDS "the split has no such folds; make them with `cit-split --new --folds K`"

// Places new photos in the split, or makes the default one. That has no folds, so it is not made
// for a caller that needs them.
Split *pinned_run_split(const Dataset *dataset, bool needs_folds, Progress *progress, Error *error);

// Chooses the samples and stores a new run with them, in one transaction. Its folder is made, and
// is no other run's. The caller frees the run.
Run *pinned_run_add(Db *db, const Dataset *dataset, const TrainRequest *request, Progress *progress,
                    Error *error);

// Appends the run's samples, with the labels that it began with, to arrays from samples_new().
bool pinned_run_samples(Db *db, const Dataset *dataset, const Run *run, GArray *train, GArray *val,
                        Error *error);
