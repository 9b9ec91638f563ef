// How commands get at the dataset.
#pragma once

#include "db/filter.h"

// Opens an existing dataset and brings its known folders up to date, noting what changed, so that
// an edit made in LabelImg is never missed. The caller closes it.
Db *refresh_open(const char *db_path, Progress *progress, Error *error);

// The snapshot, with every labelled photo's shares and subset as the rules now give them.
Dataset *refresh_snapshot(Db *db, Progress *progress, Error *error);

// Its second half, for a caller that has checks to make on dataset_load's result first.
bool refresh_subsets(Db *db, Dataset *dataset, Progress *progress, Error *error);

// As refresh_snapshot, but sure to give subsets only to the photos that pass `needed`, whatever
// subsets that names; with NULL it never waits. tag_as_needed says what the others have.
Dataset *refresh_as_needed(Db *db, const PhotoFilter *needed, Progress *progress, Error *error);

// For a command that shows no shares or subsets: it neither waits for them nor mentions them.
Dataset *refresh_without_shares(Db *db, Progress *progress, Error *error);

// Fails if the part has no labelled photo because its files are gone.
bool refresh_check_present(const Dataset *dataset, Part part, Error *error);
