// The photos without labels that a run may learn from.
#pragma once

#include "base/progress.h"
#include "db/runs.h"

// Appends a Sample for each unlabelled or pre-labelled photo whose group holds nothing that could
// be scored: every labelled photo in it is one that the run trains on. Copies count once.
bool unlabelled_samples(Db *db, const Dataset *dataset, const Run *run, GArray *samples,
                        Progress *progress, Error *error);
