// Estimates how much of a fruit is hidden, with the leaf network on the CPU. It looks at one fruit
// at a time, in fp32 on the calling thread, so that a result depends on nothing but the crop.
#pragma once

#include "model/leaves/crop.h"
#include "model/leaves/network.h"

typedef struct LeafEstimator LeafEstimator;

// `values` is a flat buffer for leaf_network(), which is copied. One thread uses an estimator.
LeafEstimator *leaf_estimator_new(const float *values, Error *error);
void leaf_estimator_free(LeafEstimator *estimator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LeafEstimator, leaf_estimator_free)

// The part of each cell in which the fruit lies, by what is seen there.
typedef struct {
    float cells[MAP_CELLS][SEEN_KINDS];
} FruitMap;

bool leaf_estimator_map(LeafEstimator *estimator, const Crop *crop, FruitMap *map, Error *error);

// The share, of as much of the fruit as lies in the photo, at which `seen` is what is seen.
double fruit_map_share(const FruitMap *map, Seen seen);
