// Settings that follow from the sizes of the labelled fruit.
#pragma once

#include "model/contents.h"
#include "model/sample.h"

// The photos' own size, unless typical fruit would be over `fruit_side` pixels across or well under
// it, or the smallest ones too small to find. Large sizes are seen in tiles.
PhotoScale scale_for_labels(const Sample *samples, int count, int fruit_side);

// Replaces the head's anchors with ones fitted to the fruit at this size, unless they already
// cover over 98% of them. Returns whether it did.
bool fit_anchors(Head *head, const Sample *samples, int count, int size, uint64_t seed);
