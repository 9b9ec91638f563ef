// Scores a run on a part of the dataset, first detecting in whichever photos it has not yet seen.
#pragma once

#include "experiment/runs/weights.h"
#include "model/device.h"
#include "reports/evaluation.h"

typedef struct {
    ModelChoice model; // without a threshold, the weights' own, else the best F1 on val
    bool has_part;     // otherwise test, or every labelled photo where there is no split
    Part part;         // PART_NONE is every labelled photo
    Protocol protocol;
    double iou; // 0 is the usual one
    const char *device;
    Precision precision; // any but PRECISION_AUTO detects afresh and stores nothing
} EvalRequest;

// The dataset must outlive the result. Newly labelled photos are placed first, if there is a split.
// The part is that of the run's own split and fold.
Evaluation *evaluate(Db *db, const Dataset *dataset, const EvalRequest *request, Progress *progress,
                     Error *error);
void evaluation_free(Evaluation *evaluation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluation, evaluation_free)

// Fills in its provenance, but for the speed.
void evaluation_describe(Evaluation *evaluation);
// Measures that, if the run has weights.
bool evaluation_time(Evaluation *evaluation, Error *error);

// A described Evaluation of each of the runs `names` (char *), all cut down to the photos that
// every one of them scores, in the first's groups. The caller unrefs the array.
GPtrArray *evaluate_together(Db *db, const Dataset *dataset, const EvalRequest *request,
                             const GPtrArray *names, Progress *progress, Error *error);
