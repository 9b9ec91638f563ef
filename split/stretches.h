// One long video is a single group, which cannot fill three parts. This cuts it into stretches.
#pragma once

#include "db/splits.h"
#include "split/groups.h"

// For a new split. Where whole groups cannot come near the wanted sizes, it leaves out the
// frames between two stretches of a long video, so that the stretches share no fruit, and finds
// `grouping` again.
bool stretches_cut(Split *split, const Duplicates *duplicates, Grouping *grouping, Error *error);
