// Whether a finished training was worth it: its scores on val beside those of the weights that it
// began from, and of the current run.
#pragma once

#include "experiment/runs/job.h"

typedef enum { NOT_COMPARED, NO_WORSE, WORSE, CLEARLY_WORSE } Verdict;

// Both models are scored on the same photos, which neither has trained on.
typedef struct {
    Verdict verdict;  // CLEARLY_WORSE is more than chance could explain
    const char *name; // of the rival; interned
    bool one_class;   // the rival lacks one of several classes, so all were taken as one
    int photos;
    double map50_95, rival_map50_95;
} Contest;

typedef struct {
    Contest start, current;
    const char *staying; // the run that stays current in its place, or NULL; interned
} Standing;

// Whether the run will be compared with anything when it ends.
bool run_has_rivals(Db *db, const Run *run);

// For a run that has its best weights, and is not yet stored as finished. It scores the photos that
// `seconds` allow, at least one, and notes what the user should know. A rival that cannot be scored
// is left out.
Standing standing_among_rivals(Db *db, const Run *run, const RunJob *job, Device *device,
                               double seconds, Progress *progress);
