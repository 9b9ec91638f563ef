// Pictures on which a person can judge the fractions. The caller clears `image`, also on failure.
#pragma once

#include "db/dataset.h"
#include "image/image.h"

// The photo, with each fruit's number and fractions.
bool picture_of_fractions(const Photo *photo, Settings settings, Image *image, Error *error);

// Fruit of the labelled ones among `photos`, which holds Photo pointers, in bands of estimated
// occlusion. Each band is sampled evenly from its least hidden fruit to its most.
bool picture_of_bands(const GPtrArray *photos, Settings settings, Image *image, Progress *progress,
                      Error *error);
