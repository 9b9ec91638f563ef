// How each of the dataset's photos is tied to the others, and to what a run trained on.
#pragma once

#include "db/runs.h"
#include "db/splits.h"

typedef struct {
    int view;      // shared by its copies, resized or not
    int64_t group; // by today's grouping, whatever the split made of it
    bool copied;   // train holds a copy of it
    bool grouped;  // train holds a photo of its group
} Ties;

// One for each of the dataset's photos; the caller frees them. Train is that of the split,
// the RunSample that `pinned` has in train, and all that the run's weights trained on.
Ties *ties_find(const Split *split, const Run *run, const GArray *pinned, Progress *progress,
                Error *error);
