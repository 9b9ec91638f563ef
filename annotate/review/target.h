// Which XML file a photo's changes go to, and how it is replaced.
#pragma once

#include "annotate/review/photo_state.h"

typedef struct {
    char *path;     // relative to the database
    bool contested; // other photos have its name, so only a whole ingest can tell who gets it
} Target;

// The photo's own XML file, or a free path at which a new one comes first for it.
bool target_choose(Db *db, const Sheet *sheet, Target *target, Error *error);
void target_clear(Target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

// Keeps the sheet's XML in the database, then writes `xml`, or with NULL removes the file. Sets
// `stale`, and does neither, if the file is no longer the sheet's.
bool target_replace(Db *db, const Sheet *sheet, const Target *target, GBytes *xml, bool *stale,
                    Error *error);
