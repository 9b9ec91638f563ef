// Sets photos aside, and takes them back.
#pragma once

#include "base/progress.h"
#include "dataset/screen/rules.h"

typedef enum {
    SCREEN_BY_RULES,
    SCREEN_EXCLUDE,
    SCREEN_KEEP,
    SCREEN_UNDO,
    SCREEN_UNDO_ALL
} ScreenAction;

typedef struct {
    ScreenAction action;
    GPtrArray *paths;   // as photos_at takes them
    const char *reason; // for SCREEN_EXCLUDE
    bool dry_run, labelled;
    unsigned kinds;                      // as in ScreenRules; 0 is all
    double sharpness, highlights, blown; // NaN leaves it to the dataset
} ScreenRequest;

typedef struct {
    Dataset *dataset;
    GArray *exclusions; // of Exclusion
    int returned;       // photos that are no longer excluded
} ScreenOutcome;

// `outcome` starts zeroed, and the caller clears it.
bool screen_run(Db *db, const ScreenRequest *request, ScreenOutcome *outcome, Progress *progress,
                Error *error);
void screen_outcome_clear(ScreenOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScreenOutcome, screen_outcome_clear)
