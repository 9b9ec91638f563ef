// Where a boxed fruit really lies, and how much of it is hidden, however loose its box is.
#pragma once

#include "model/leaves/estimator.h"

// Boxes are in the photo's pixels, and within the photo.
typedef struct {
    Box whole;                   // around the whole fruit, hidden parts too
    Box seen;                    // around what is seen of it
    double foliage, other_fruit; // the fractions of it that are behind these
    double sharpness;            // of the outline, from 0 to 1
    double looseness; // the box's side over the fruit's; 0 unless a fruit is plain to see in it
} FruitOutline;

// `box` has an area, and need only be roughly on the fruit.
bool leaf_outline(LeafEstimator *estimator, const Image *photo, Box box, FruitOutline *outline,
                  Error *error);
