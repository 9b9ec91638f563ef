// Copies and near-copies among a dataset's photos.
#pragma once

#include "db/dataset.h"

// Each array has an entry for each of the dataset's photos: the lowest index in its group, which
// is its own if it stands alone, as do photos never decoded. Missing photos take part: a model may
// have trained on them, and they may come back.
typedef struct {
    int *exact; // the same bytes
    int *near;  // the same view, be it resized, mirrored or the next frame; includes `exact`
} Duplicates;

Duplicates duplicates_find(const Dataset *dataset);
// Only `exact`, which is quick. The caller frees it.
int *duplicates_find_exact(const Dataset *dataset);

// Parts the groups of `near` into copies of one picture, be they resized, mirrored or brightened:
// a frame that has moved on shows other fruit at its edge. The caller frees the result.
int *duplicates_unmoved(const Dataset *dataset, const int *near);

void duplicates_clear(Duplicates *duplicates);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Duplicates, duplicates_clear)
