// Runs as users name them, and their folders beside the database.
#pragma once

#include "db/runs.h"

// A name must also serve as a folder's; one that cannot is a usage error.
bool run_check_name(const char *name, Error *error);

// The run of that name, or the current one for NULL. If there is none, the error says what to do.
Run *run_choose(Db *db, const char *name, Error *error);

// The caller frees both. The weights are the best so far.
char *run_folder(const Db *db, const char *name);
char *run_weights(const Db *db, const char *name);

// As run_weights, but the file must be there.
char *run_saved_weights(const Db *db, const Run *run, Error *error);

// For each of the run's classes, its index among those that the labels use, or -1. The caller frees
// it.
int *run_classes_in(const Run *run, const Dataset *dataset);
bool run_knows_a_class(const Run *run, const Dataset *dataset);
