// Gives photos their parts and folds.
#pragma once

#include "db/splits.h"
#include "split/groups.h"

// How many labelled photos a model picked, which therefore join train only.
int count_train_only(const Split *split);

// Gives each photo that awaits one a part, or a reason to be left out. Then gives a group, and
// outside test a fold, to every photo that has a part and no group yet. No photo ever moves.
bool place_photos(Split *split, const Grouping *grouping, Error *error);

// A val or test photo, and one of an earlier part in the same group.
typedef struct {
    const Photo *photo, *source;
    Part part, source_part;
} Leak;

// Of Leak, among labelled photos. The caller unrefs it.
GArray *leaks_find(const Split *split, const Grouping *grouping);
