// Runs as users name them, and their folders beside the database.
#pragma once

#include "db/runs.h"
#include "experiment/runs/settings.h"
#include "model/model.h"

#define RUNS_FOLDER "runs" // beside the database

// A name must also serve as a folder's; one that cannot is a usage error.
bool run_check_name(const char *name, Error *error);

// The run of that name, or the current one for NULL. If there is none, the error says what to do.
Run *run_choose(Db *db, const char *name, Error *error);

// What the run was asked to do, and the same with all that training has chosen. A file of weights
// opens from here. A run that cit did not train has no values.
RunSettings run_asked(const Run *run);
RunSettings run_settings(const Run *run);

// The first setting that `given` has and the run has not, or NULL.
const Setting *run_changed_setting(const Db *db, const Run *run, const RunSettings *given);

// The caller frees both. The weights are the best so far.
char *run_folder(const Db *db, const char *name);
char *run_weights(const Db *db, const char *name);

// As run_weights, but the file must be there.
char *run_saved_weights(const Db *db, const Run *run, Error *error);

// The weights of a stored run, of the starter, or of a run that stands for a file.
Model *run_load_model(const Db *db, const Run *run, Error *error);

// For each of the run's classes, its index among those that the labels use, or -1. The caller frees
// it.
int *run_classes_in(const Run *run, const Dataset *dataset);
bool run_knows_a_class(const Run *run, const Dataset *dataset);
