// Gives fruit the colours of other fruit.
#pragma once

#include "base/random.h"
#include "model/leaves/estimator.h"

// Paints what is seen of each boxed fruit in one kind of peel, and keeps its shading. Leaves in
// front stay as they are, as far as the leaf network tells them apart. `boxes` is an array of Box.
bool recolour_fruit(Image *photo, const GArray *boxes, LeafEstimator *leaves, Random *random,
                    Error *error);
