// Stores what the user tells cit-tag.
#pragma once

#include "occlusion/given.h"

typedef struct {
    GPtrArray *tables;   // paths of CSV files
    GArray *assignments; // of TagAssignment, for the photos that are picked
    double hidden_from, severe_above, severe_fraction; // see Settings; 0 keeps the stored one
} TagRequest;

static inline bool tag_request_gives_values(const TagRequest *request)
{
    return request->tables->len || request->assignments->len;
}

static inline bool tag_request_sets_thresholds(const TagRequest *request)
{
    return request->hidden_from || request->severe_above || request->severe_fraction;
}

// Stores all of the request or none of it. `picked` holds Photo pointers.
bool tag_apply(Db *db, const Dataset *dataset, const TagRequest *request, const GPtrArray *picked,
               TagChanges *changes, Progress *progress, Error *error);
