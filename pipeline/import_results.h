// Another detector's COCO results, stored as a run.
#pragma once

#include "db/dataset.h"

typedef struct {
    const char *results; // the detections
    const char *truth;   // the annotation file that gives their ids names; its boxes are not read
    const char *name;
} ImportRequest;

// Importing the same detections under the same name again changes nothing; others are refused.
bool results_import(Db *db, const Dataset *dataset, const ImportRequest *request,
                    Progress *progress, Error *error);
