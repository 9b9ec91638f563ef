// Settings that follow from the sizes of the labelled fruit.
#pragma once

#include "model/contents.h"
#include "model/sample.h"

// The smallest size at which the median fruit is `fruit_side` pixels across. Where that would
// leave over 10% of the fruit under 8 px, a larger one, seen in tiles. Photos are not enlarged
// beyond what the smallest size asks.
PhotoScale scale_for_labels(const Sample *samples, int count, int fruit_side);

// Replaces the head's anchors with ones fitted to the fruit at this size, unless they already
// cover over 98% of them. Returns whether it did.
bool fit_anchors(Head *head, const Sample *samples, int count, int size, uint64_t seed);
