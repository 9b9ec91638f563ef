// Which photos must land in the same part, because one would give the other away.
#pragma once

#include "base/progress.h"
#include "db/dataset.h"

typedef enum {
    LINK_COPIES,
    LINK_NEAR_COPIES,
    LINK_OVERLAPS,
    LINK_FAMILIES,
    LINK_FOLDERS,
    LINK_PATTERNS,
    LINK_KINDS
} LinkKind;

// Only labelled photos are counted, but any photo can join two of them.
typedef struct {
    // By photo. Groups are numbered from 0 in the order of their contents' hashes, so the numbers
    // do not depend on the order or the names of the files.
    int *group;
    int count, largest;     // of the groups
    int linked[LINK_KINDS]; // photos that a rule ties to another
    int unmatched;          // stems that a pattern does not match
    int *overlap;           // what overlaps_find() gave; NULL under the rule "none"
    int *near;              // what it was given for that
} Grouping;

// `exact` and `near` give for each photo the index of a copy, and of a near-copy, or its own.
// `rules` holds one a line: "none", "folder", or a pattern on the stem; it may be empty.
// Frames that the dataset's split has left out at a cut join nothing.
bool grouping_find(const Dataset *dataset, const int *exact, const int *near, const char *rules,
                   Grouping *grouping, Progress *progress, Error *error);

void grouping_clear(Grouping *grouping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grouping, grouping_clear)
