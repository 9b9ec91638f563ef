// Gives photos their parts and folds. Arrays have an entry for each of the dataset's photos.
#pragma once

#include "db/splits.h"
#include "split/groups.h"

// A labelled photo that the split has not seen yet.
static inline bool photo_awaits_part(const Photo *photo, LeftOut left_out)
{
    return photo->state == STATE_LABELLED && photo->part == PART_NONE && left_out == LEFT_IN;
}

// How many labelled photos were picked for a model's doubts, and so join train only.
int count_train_only(const Dataset *dataset);

// Gives each photo that awaits one a part, or a reason in `left_out`. Then gives a group, and
// outside test a fold, to every photo that has a part and no group yet. No photo ever moves.
bool place_photos(Dataset *dataset, const Grouping *grouping, const SplitSettings *settings,
                  LeftOut *left_out, Error *error);

// A val or test photo, and one of an earlier part in the same group.
typedef struct {
    const Photo *photo, *source;
} Leak;

// Of Leak, among labelled photos. The caller unrefs it.
GArray *leaks_find(const Dataset *dataset, const Grouping *grouping);
