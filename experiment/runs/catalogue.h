// The dataset's runs as a person manages them: seeing how each stands, choosing one, removing some.
#pragma once

#include "base/progress.h"
#include "db/runs.h"

typedef enum {
    RUN_WAITING, // it has not begun
    RUN_TRAINING,
    RUN_STOPPED,
    RUN_FAILED,
    RUN_FINISHED,
    RUN_LOST, // it finished, and its weights are gone
    RUN_IMPORTED,
    RUN_BUILT_IN,
} RunState;
extern const char *const RUN_STATE_NAMES[];

typedef struct {
    RunState state;
    double trained;      // the fraction that is done
    const char *failure; // with RUN_FAILED; interned
} RunStatus;

RunStatus run_status(const Db *db, const Run *run);

// Stores what workers have left in the folders of the unfinished runs. A record that cannot be read
// is noted.
bool runs_gather(Db *db, Progress *progress, Error *error);

// Makes it the current run until another is chosen. NULL leaves that to cit again.
bool runs_use(Db *db, const char *name, Error *error);

// Removes the run, or all of a study's, with their detections and cit's own files in their folders.
// It refuses while one is being trained, or another run has yet to start from its weights.
bool runs_remove(Db *db, const char *name, Progress *progress, Error *error);
