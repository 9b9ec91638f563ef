// Scores a run on a part of the dataset, first detecting in whichever photos it has not yet seen.
#pragma once

#include "reports/evaluation.h"

typedef struct {
    const char *run;    // NULL is the current one
    bool has_part;      // otherwise test, or every labelled photo where there is no split
    Part part;          // PART_NONE is every labelled photo
    bool has_threshold; // otherwise the best F1 on val
    double threshold;
    const char *device;
} EvalRequest;

// `dataset` is a snapshot with its subsets, and must outlive the result. Its photos are put in the
// parts of the run's own split.
Evaluation *evaluate(Db *db, Dataset *dataset, const EvalRequest *request, Progress *progress,
                     Error *error);
void evaluation_free(Evaluation *evaluation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluation, evaluation_free)
