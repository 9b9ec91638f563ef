// The dataset in a few numbers, without loading it.
#pragma once

#include "db/dataset.h"

// Fills in the number of photos in each state.
bool db_count_states(Db *db, int counts[STATE_COUNT], Error *error);

// The files that could not be used, each once and with its cause, as "PATH: CAUSE". Those of photos
// that are excluded or missing are left out. The caller unrefs the strings.
GPtrArray *db_unusable_files(Db *db, Error *error);
