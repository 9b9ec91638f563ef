// What the fruit that are being followed say about depth. Private to the tracker.
#pragma once

#include "count/track/track.h"

// The parallax to expect of a new fruit. On a walk it follows the fruit's size; where the camera
// only turns, it is none.
typedef struct {
    double side, mean; // of the known fruit
    double slope;      // for each unit of side
    double variance;   // around that line
    double side_variance;
} ParallaxPrior;

ParallaxPrior parallax_prior(const GPtrArray *tracks);
void parallax_prior_apply(const ParallaxPrior *prior, Track *track);

// The side that a usual fruit would have at the track's parallax.
double parallax_prior_side(const ParallaxPrior *prior, const Track *track);

// The next frame's travel, from the last one's and the picture's motion. `weight`, from 0 to 1, is
// the say of the motion.
Travel travel_expected(Travel last, const Motion *motion, double weight);
