// Another detector's COCO or YOLO results, stored as a run.
#pragma once

#include "db/dataset.h"

typedef struct {
    const char *results; // a COCO file, or a folder of YOLO's text files
    const char *truth; // for COCO, the annotation file that gives ids names; its boxes are not read
    const char *classes; // for YOLO, a list of the class names; NULL looks in the folder, then
                         // takes the dataset's
    const char *name;    // has passed run_check_name
} ImportRequest;

// Under the name of an earlier import it adds photos to that run, as val to test, but refuses to
// change what the run found in a photo.
bool results_import(Db *db, const Dataset *dataset, const ImportRequest *request,
                    Progress *progress, Error *error);
