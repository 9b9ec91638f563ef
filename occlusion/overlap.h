// How much of each fruit other fruit cover, with each fruit taken as an ellipse.
#pragma once

#include "base/box.h"

// Two boxes this alike are one fruit labelled twice.
#define SLIP_IOU 0.9

typedef struct {
    Box box;    // as it was labelled
    Box extent; // the fruit's own, if the box is loose; else the same
} BoxedFruit;

// Sets fractions[i], to within 0.005, to the fraction of the ellipse in fruit i's extent that the
// others' ellipses cover, in front or behind alike.
void overlap_of_extents(const BoxedFruit *fruit, int count, double *fractions);

// The same where each box is its fruit's extent.
void overlap_fractions(const Box *boxes, int count, double *fractions);
