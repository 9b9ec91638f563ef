// Estimates from the pixels how much of each fruit is behind foliage or other fruit, and
// overlapped.
#pragma once

#include "db/dataset.h"

// A box is too small to judge if its longer side, or its shorter, has fewer pixels than these.
enum { LEAST_LONG_SIDE = 12, LEAST_SHORT_SIDE = 5 };
bool occlusion_can_be_estimated(Box box);

typedef struct OcclusionEstimator OcclusionEstimator;

OcclusionEstimator *occlusion_estimator_new(Error *error);
void occlusion_estimator_free(OcclusionEstimator *estimator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OcclusionEstimator, occlusion_estimator_free)

// What a photo's `estimators` hold once its estimates are up to date.
const char *occlusion_estimator_name(void);

// Sets the estimated fractions of `fruit`, which are all that lie on the photo, or fails and
// changes nothing. Safe to call from the threads of one OpenMP team.
bool occlusion_estimate(OcclusionEstimator *estimator, const Photo *photo, Fruit *fruit, int count,
                        Error *error);
