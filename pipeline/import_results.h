// Another detector's COCO results, stored as a run.
#pragma once

#include "db/dataset.h"

typedef struct {
    const char *results; // the detections
    const char *truth;   // the annotation file that gives their ids names; its boxes are not read
    const char *name;
} ImportRequest;

// Under the name of an earlier import it adds photos to that run, as val to test, but refuses to
// change what the run found in a photo.
bool results_import(Db *db, const Dataset *dataset, const ImportRequest *request,
                    Progress *progress, Error *error);
