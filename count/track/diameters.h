// The diameters of well-visible fruit. They come from the leaf network's outline, since a
// detector's box is as loose as the labels that it learnt from.
#pragma once

#include "model/leaves/estimator.h"
#include "model/sample.h"

LeafEstimator *diameter_estimator_new(Error *error);

// One for each detection, in the boxes' pixels, or NaN if it is faint, small, cut by the edge or
// much hidden. `image` shows the frame at `scale` times those pixels. The caller frees them.
double *diameters_measure(LeafEstimator *estimator, const Image *image, double scale,
                          Detections found, double threshold, Error *error);
