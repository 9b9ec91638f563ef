// 95% intervals from a seeded bootstrap over groups of photos. Tiles of one photo, or frames of one
// burst, succeed and fail together; resampling them one by one would give intervals too narrow.
#pragma once

#include "model/score/score.h"

enum { RESAMPLE_COUNT = 1000, FEWEST_GROUPS = 5 };

// Both ends are NaN where fewer than FEWEST_GROUPS groups have fruit to score.
typedef struct {
    double low, high;
} Interval;

// The photos to draw from.
typedef struct {
    const int64_t *groups; // by photo; any ids
    int count;
    uint64_t seed;
} Population;

// `matches` holds the population's photos.
void map_intervals(Population population, const Matches *matches, Slice slice, Interval *map50,
                   Interval *map50_95);

// Of the sum of `found` over the sum of `fruit`, both by photo.
Interval recall_interval(Population population, const int *found, const int *fruit);
