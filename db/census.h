// The dataset in a few numbers, without loading it.
#pragma once

#include "db/dataset.h"

// Fills in the number of photos in each state.
bool db_count_states(Db *db, int counts[STATE_COUNT], Error *error);
