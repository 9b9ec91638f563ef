// Stores what the user tells cit-tag.
#pragma once

#include "occlusion/given.h"

typedef struct {
    GPtrArray *tables;   // paths of CSV files
    GArray *assignments; // of Assignment, for the photos that are picked
    double hidden_from, severe_above, severe_fraction; // see Settings; 0 keeps the stored one
} TagRequest;

// Stores all of the request or none of it. `picked` holds Photo pointers. `dataset` gets the new
// shares, subsets and settings, but not the new tags.
bool tag_apply(Db *db, Dataset *dataset, const TagRequest *request, const GPtrArray *picked,
               TagChanges *changes, Progress *progress, Error *error);
