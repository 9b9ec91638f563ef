// Makes a dataset's split and keeps it up to date. The dataset has its labelled photos' subsets.
#pragma once

#include "split/place.h"

// For a job that needs a split: makes the default one if there is none, or else places the photos
// that are new since. Notes what it did.
bool split_update(const Dataset *dataset, Progress *progress, Error *error);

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

enum { MOST_FOLDS = 100 };

// What can be checked without the dataset.
bool split_check(const SplitRequest *request, Error *error);

typedef struct {
    Split *split;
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
bool split_run(const Dataset *dataset, const SplitRequest *request, SplitOutcome *outcome,
               Progress *progress, Error *error);
