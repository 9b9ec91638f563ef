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

// How many groups have a photo with `fruit`, which is by photo; or if that is NULL, any photo.
int population_groups(Population population, const int *fruit);

// A slice's mAP in each resample. Populations with the same groups and seed are resampled alike,
// whatever their order, so two runs' values can be subtracted one by one.
typedef struct {
    int groups; // that have fruit
    double values[MAP_KINDS][RESAMPLE_COUNT];
} Resampled;

// `matches` holds the population's photos. NULL where too few groups have fruit. The caller frees
// it.
Resampled *resample_maps(Population population, const Matches *matches, Slice slice);

// `resampled` may be NULL.
Interval resampled_interval(const Resampled *resampled, MapKind kind);

// Student's t at 97.5%, for 1 degree of freedom or more.
double student_quantile(double freedom);

// Of the sum of `found` over the sum of `fruit`, both by photo.
Interval recall_interval(Population population, const int *found, const int *fruit);
