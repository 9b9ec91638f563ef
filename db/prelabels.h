// What the dataset remembers of pre-labels, and of the photos picked for labelling.
#pragma once

#include "db/db.h"
#include "formats/prelabel.h"

bool db_has_prelabels(Db *db);

// The Prelabels that this photo, or any with its content, has had, newest first. `photo_id` may be
// 0. A failure is left for the next db_commit. The caller unrefs the array.
GArray *db_prelabels(Db *db, int64_t photo_id, uint64_t picture_hash);
