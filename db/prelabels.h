// What the dataset remembers of pre-labels, and of the photos picked for labelling.
#pragma once

#include "db/db.h"
#include "formats/prelabel.h"

bool db_has_prelabels(Db *db);

// The Prelabels that this photo, or any with its content, has had, newest first. `photo_id` may be
// 0. A failure is left for the next db_commit. The caller unrefs the array.
GArray *db_prelabels(Db *db, int64_t photo_id, uint64_t picture_hash);

// The markers of every pre-label that any photo has had; NULL if there is none. A failure is left
// likewise. The caller unrefs them.
MarkerIndex *db_prelabel_markers(Db *db);

// How people's labels differ from the pre-labels that they began as.
typedef struct {
    int photos;
    int kept, moved, deleted, added; // boxes
    int reclassed;                   // of those kept or moved
} Corrections;

bool db_corrections(Db *db, Corrections *corrections, Error *error);

// These run inside the caller's transaction, whose db_commit reports their failure.

// Puts a copy of the revision in force as a person's finished labels, unless it is in force no
// longer.
void db_accept_prelabel(Db *db, int64_t photo_id, int64_t revision);

int db_next_pick_round(Db *db);
void db_add_pick(Db *db, int64_t photo_id, int round, bool uncertain);
