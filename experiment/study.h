// A study: runs that start alike and train for the same number of steps, and differ in one thing.
// Each value of that thing is an arm, which may be repeated with several seeds and folds.
#pragma once

#include "experiment/runs/training.h"

typedef enum {
    STUDY_SUBSETS,  // all of train, then each subset of it
    STUDY_ABLATION, // the paper's Table 4: each backbone, without and with GCFM
    STUDY_REPEATS,  // one arm
} StudyKind;
extern const char *const STUDY_NAMES[]; // NULL-terminated

enum { STUDY_DEFAULT_EPOCHS = 30 };

typedef struct {
    StudyKind kind;
    // What the runs share. Its name is the study's, and its epochs are passes over all of train.
    TrainRequest train;
    int seeds; // 0 is the kind's own number
    bool folds;
} StudyRequest;

// What can be checked without the dataset.
bool study_check(const StudyRequest *request, Error *error);

// Stores whichever of the study's runs it lacks, untrained, and returns every Run of it; the caller
// unrefs them. A study that exists keeps its settings, and a request that differs is refused.
GPtrArray *study_prepare(Db *db, const Dataset *dataset, const StudyRequest *request,
                         Progress *progress, Error *error);
