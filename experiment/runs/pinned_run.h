// What a run trains on: chosen once, stored, and read back alike for its start and every resume.
#pragma once

#include "db/runs.h"
#include "db/splits.h"
#include "experiment/runs/job.h"

#define NO_FOLDS "the split has no such folds; make them with `cit-split --new --folds K`"

// Places new photos in the split, or makes the default one. That has no folds, so it is not made
// for a caller that needs them.
Split *pinned_run_split(const Dataset *dataset, bool needs_folds, Progress *progress, Error *error);

typedef struct {
    RunSettings settings;
    const char *name; // NULL: the next free number
    const char *out;
    const char *study, *study_kind, *arm; // NULL outside a study
} NewRun;

// Chooses the samples from the split, and stores a new run with them, in one transaction. Its
// folder is made, and is no other run's. The caller frees the run.
Run *pinned_run_add(const Split *split, const NewRun *request, Progress *progress, Error *error);

// The run's job, with the labels that it began with. It borrows the dataset's paths.
RunJob *pinned_run_job(const Dataset *dataset, const Run *run, Progress *progress, Error *error);
