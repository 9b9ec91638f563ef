// A study: runs that start alike and train for the same number of steps, and differ in one thing.
// Each value of that thing is an arm, which may be repeated with several seeds and folds.
#pragma once

#include "db/runs.h"
#include "experiment/study/arms.h"

typedef struct {
    const char *name;
    bool has_kind; // otherwise STUDY_SETTINGS, or that of the study of this name
    StudyKind kind;
    RunSettings settings; // what the runs share. Its epochs are passes over all of train.
    GArray *variations;   // see variations_add()
    int seeds;            // 0 is the kind's own number
    bool folds;
} StudyRequest;

// What can be checked without the dataset.
bool study_check(const StudyRequest *request, Error *error);

// Stores a new study's runs, untrained, in one transaction. A study that exists keeps its settings
// and arms, and a request that differs is refused; more seeds add runs to it.
bool study_prepare(const Dataset *dataset, const StudyRequest *request, Progress *progress,
                   Error *error);

// Every Run of it, with what workers have done so far. It fails if there are none. The caller
// unrefs them.
GPtrArray *study_runs(Db *db, const char *name, Progress *progress, Error *error);
