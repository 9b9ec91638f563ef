// 95% intervals from a seeded bootstrap over groups of photos. Tiles of one photo, or frames of one
// burst, succeed and fail together; resampling them one by one would give intervals too narrow.
#pragma once

#include "model/score/score.h"

enum { RESAMPLE_COUNT = 1000, FEWEST_GROUPS = 5 };

// Both ends are NaN where fewer than FEWEST_GROUPS groups have fruit to score.
typedef struct {
    double low, high;
} Interval;

typedef struct {
    const Sample *samples;
    const int *groups; // by photo, from 0 and below `count`
    int count;
    uint64_t seed;
} Population;

// `matches` was made from the population's samples.
void map_intervals(const Population *population, const Matches *matches, Slice slice,
                   Interval *map50, Interval *map50_95);

// Of the sum of `found` over the sum of `fruit`, both by photo.
Interval recall_interval(const Population *population, const int *found, const int *fruit);
