// Where the fruit of a photo lie: on their boxes, unless those were drawn loosely.
#pragma once

#include "model/leaves/outline.h"
#include "occlusion/overlap.h"

// Sets each fruit's `extent` from its `box`. The outlines are in the same pixels, and their
// `foliage` is NaN where a box was too small to judge.
void extents_choose(BoxedFruit *fruit, const FruitOutline *outlines, int count);
