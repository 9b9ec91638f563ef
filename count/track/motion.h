// How the picture moved from one frame to the next, as far as one map can say.
#pragma once

#include "count/track/texture.h"

// A homography: (factor * p + skew * conj(p) + shift) / (1 + the dot product of tilt and p).
typedef struct {
    Place shift, factor, skew, tilt;
    double variance[2]; // along x and y, of what the map leaves over, which is mostly parallax
} Motion;

#define NO_MOTION ((Motion){.factor = 1})

Place motion_apply(const Motion *motion, Place place);

// Something that was found in both frames.
typedef struct {
    Place from, to;
} Correspondence;

// Needs at least three. Those that disagree widely have little say.
Motion motion_fit(const Correspondence *pairs, int count);
