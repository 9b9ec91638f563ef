// A run's job as a file in its folder, so that a worker needs no database. Its paths lead from the
// dataset's folder, in which workers run.
#pragma once

#include "experiment/runs/job.h"

// Writes the job of a run that has not finished.
bool frozen_write(const Dataset *dataset, const Run *run, Progress *progress, Error *error);

// Refuses the job of another version of cit, and one whose photos have changed.
RunJob *frozen_read(const char *folder, Error *error);
