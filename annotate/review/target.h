// Which XML file a photo's changes go to, and how it is replaced.
#pragma once

#include "annotate/review/label_state.h"

typedef struct {
    char *path;     // relative to the database
    bool ambiguous; // other photos have its name, so only a whole ingest can tell who gets it
} SaveTarget;

// The photo's own XML file, or a free path at which a new one comes first for it.
bool target_choose(Db *db, const LabelState *state, SaveTarget *target, Error *error);
void target_clear(SaveTarget *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SaveTarget, target_clear)

// Keeps the label state's XML in the database, then writes `xml`, or with NULL removes the file.
// Sets `stale`, and does neither, if the file is no longer the label state's.
bool target_replace(Db *db, const LabelState *state, const SaveTarget *target, GBytes *xml,
                    bool *stale, Error *error);
