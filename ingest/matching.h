// Settles which file labels which photo, among those that fit each other equally well by path.
#pragma once

#include "ingest/ownership.h"

typedef struct {
    GPtrArray *photos;     // of Found; settling may add rivals
    GPtrArray *sources;    // of LabelSource
    bool beside, mirrored; // as in a Pairing
} Candidates;

typedef struct {
    Ownership ownership;
    GHashTable *used;          // the sources that some match has weighed
    GHashTable *photo_folders; // the paths of all that hold a photo
} Matcher;

// Gives the photos that are not settled yet a source or a pairing fault, if one is theirs.
void match_candidates(const Matcher *matcher, const Candidates *candidates);
