// How commands get at the dataset.
#pragma once

#include "db/dataset.h"

// Opens an existing dataset and brings its known folders up to date, noting what changed, so that
// an edit made in LabelImg is never missed. The caller closes it.
Db *refresh_open(const char *db_path, Progress *progress, Error *error);

// The snapshot, with every labelled photo's shares and subset as the rules now give them.
Dataset *refresh_snapshot(Db *db, Progress *progress, Error *error);
