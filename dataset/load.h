// The one way in which a job gets the dataset, and its split.
#pragma once

#include "base/progress.h"
#include "db/splits.h"

// Each takes in the one before. Estimating occlusion is slow, so a job asks for what it shows.
typedef enum {
    LOAD_PHOTOS,           // without their fruit
    LOAD_LABELS,           // nothing is estimated, so only people's and folders' subsets are known
    LOAD_QUICK_ESTIMATES,  // whatever can be estimated in a moment
    LOAD_LABELLED_SUBSETS, // every labelled photo's subset
    LOAD_SUBSETS,          // every photo's
    LOAD_ESTIMATES,        // every fruit's occlusion
} LoadDepth;

// The dataset borrows `db`. New estimates are stored.
Dataset *dataset_load(Db *db, LoadDepth depth, Progress *progress, Error *error);

// For a job that shows subsets: says how many photos were left unestimated, if any.
void dataset_note_unestimated(const Dataset *dataset, Progress *progress);

// The current split, with newly labelled photos placed in it. Where there is none, `may_make` has
// the default one made.
Split *dataset_split(const Dataset *dataset, bool may_make, Progress *progress, Error *error);

// Fails if the part has no labelled photo because its files are gone. PART_NONE stands for any.
bool dataset_check_present(const Split *split, Part part, Error *error);
