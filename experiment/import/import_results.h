// Another detector's COCO or YOLO results, stored as a run.
#pragma once

#include "db/dataset.h"

typedef struct {
    const char *results; // a COCO file, or a folder of YOLO's text files
    // For COCO, the annotation file that gives ids names; its boxes are not read. Without it, the
    // image ids are the photos' stems.
    const char *truth;
    // A list of the class names. NULL takes those of `truth`, the folder's, or the dataset's one.
    const char *classes;
    const char *name; // has passed run_check_name
} ImportRequest;

// Under the name of an earlier import it adds photos to that run, as val to test, but refuses to
// change what the run found in a photo.
bool results_import(Db *db, const Dataset *dataset, const ImportRequest *request,
                    Progress *progress, Error *error);
