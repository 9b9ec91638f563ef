// Opening the dataset for a job.
#pragma once

#include "base/progress.h"
#include "dataset/load.h"

// Opens an existing dataset and brings its known folders up to date, noting what changed, so that
// an edit made in LabelImg is never missed. The caller closes it.
Db *dataset_open(const char *db_path, Progress *progress, Error *error);
