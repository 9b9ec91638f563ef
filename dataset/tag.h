// The job of cit-tag: estimates every fruit's occlusion and overlap, and takes people's values.
#pragma once

#include "db/filter.h"
#include "occlusion/request.h"

// Which photos a value goes to, and the result is about.
typedef struct {
    const char *name; // one photo's path, file name or stem; or NULL, and then
    GPtrArray *paths; // as photos_at takes them
    PhotoFilter filter;
} PhotoChoice;

typedef struct {
    Dataset *dataset; // with the new values
    Split *split;
    GPtrArray *photos; // the chosen ones
    TagChanges changes;
} TagOutcome;

// `outcome` starts zeroed, and the caller clears it.
bool tag_run(Db *db, const TagRequest *request, const PhotoChoice *choice, TagOutcome *outcome,
             Progress *progress, Error *error);
void tag_outcome_clear(TagOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TagOutcome, tag_outcome_clear)
