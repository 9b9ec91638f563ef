// How much of each fruit other fruit cover, from the boxes alone.
#pragma once

#include "base/box.h"

// Two boxes this alike are one fruit labelled twice.
#define SLIP_IOU 0.9

// Sets fractions[i], to within 0.005, to the fraction of box i's inscribed ellipse that the other
// boxes' ellipses cover, in front or behind alike.
void overlap_fractions(const Box *boxes, int count, double *fractions);
