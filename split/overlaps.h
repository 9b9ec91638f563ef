// Which photos show the same fruit or leaves: names, folders and times propose, and pixels confirm.
#pragma once

#include "base/progress.h"
#include "db/splits.h"
#include "ingest/duplicates.h"

// For each photo, the lowest index among those that a chain of overlaps, near-copies or one
// video's frames joins it to. `near` gives each photo a near-copy's index, or its own. The caller
// frees the result.
int *overlaps_find(const Split *split, const int *near, Progress *progress, Error *error);

// Keeps the result and its `near` for later commands, inside the caller's transaction.
void overlaps_store(const Split *split, const int *leaders, const int *near);

bool overlaps_are_stored(const Split *split);

// As duplicates_find(), but from the store while that holds.
Duplicates duplicates_stored_or_found(const Split *split);
