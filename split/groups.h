// Which photos must land in the same part, because one would give the other away.
#pragma once

#include "base/progress.h"
#include "db/splits.h"
#include "ingest/duplicates.h"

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

typedef struct {
    const Split *split; // frames that it has left out at a cut join nothing
    const Duplicates *duplicates;
    const char *rules; // one a line: "none", "folder", or a pattern on the stem; may be empty
    const bool *soon_labelled; // by photo: it counts as labelled; may be NULL
} GroupingRequest;

bool grouping_find(const GroupingRequest *request, Grouping *grouping, Progress *progress,
                   Error *error);

// The groups by which a split leaks: by its own rules, and by the default ones even if it was made
// without. Fills `duplicates` on the way. The caller clears both.
bool grouping_for_leaks(const Split *split, Duplicates *duplicates, Grouping *grouping,
                        Progress *progress, Error *error);

void grouping_clear(Grouping *grouping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grouping, grouping_clear)
