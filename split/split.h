// Makes a dataset's split and keeps it up to date. `dataset` is a snapshot with its subsets, and
// is updated in place; after a failure its parts are not to be used.
#pragma once

#include "split/place.h"

// What any command that needs a split calls: makes the default one if there is none, and places
// photos that are new since. Notes what it did, and costs nothing when there is nothing to do.
bool split_update(Db *db, Dataset *dataset, Progress *progress, Error *error);

// What the user asked for. Whatever is zero or NULL follows the current split, or the defaults.
typedef struct {
    SplitMethod method;
    double sizes[PART_COUNT];
    const char *from; // for SPLIT_FROM_USER
    const char *group_by;
    int folds;
    bool has_seed;
    int64_t seed;
    bool replace; // start a new split, from the defaults
} SplitRequest;

typedef struct {
    SplitSettings settings;
    Grouping grouping;
    bool is_new;
    int placed;               // by this call
    int left_out[LEFT_KINDS]; // labelled photos, by this call or earlier
    int skipped_names;        // in the user's lists, that fit no photo or several
} SplitOutcome;

void split_outcome_clear(SplitOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SplitOutcome, split_outcome_clear)

// Fails, changing nothing, if the request differs from the current split and does not replace it.
// `outcome` starts zeroed, and the caller clears it.
bool split_run(Db *db, Dataset *dataset, const SplitRequest *request, SplitOutcome *outcome,
               Progress *progress, Error *error);
