// Estimates how much of a fruit is hidden, with the leaf network on the CPU. It looks at one fruit
// at a time, on the calling thread, so that a result depends on nothing but the crop.
#pragma once

#include "model/graph/quantise.h"
#include "model/leaves/crop.h"
#include "model/leaves/network.h"

typedef struct LeafEstimator LeafEstimator;

// `values` is a flat buffer for leaf_network(), which is copied. One thread uses an estimator.
LeafEstimator *leaf_estimator_new(const float *values, Error *error);
// The same in int8, unless that is slower on this CPU. `ranges` are from leaf_ranges_measure().
LeafEstimator *leaf_estimator_new_int8(const float *values, const ChannelRange *ranges,
                                       Error *error);
void leaf_estimator_free(LeafEstimator *estimator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LeafEstimator, leaf_estimator_free)

// What the network's activations span on these crops. The caller frees it.
ChannelRange *leaf_ranges_measure(const float *values, const Crop *crops, int count, Error *error);

// The part of each cell in which the fruit lies, by what is seen there.
typedef struct {
    float cells[MAP_CELLS][SEEN_KINDS];
} FruitMap;

bool leaf_estimator_map(LeafEstimator *estimator, const Crop *crop, FruitMap *map, Error *error);

// The fraction, of as much of the fruit as lies in the photo, at which `seen` is what is seen.
double fruit_map_fraction(const FruitMap *map, Seen seen);
