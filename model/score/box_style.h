// Whether a score is low because detections and labels frame the same fruit differently, as tight
// boxes and loose ones do.
#pragma once

#include "model/score/score.h"

typedef struct {
    int photos; // in which the two differ in size; 0 if that explains little, and all else is unset
    double side;    // there, a detection's side over its label's: the median
    Scores resized; // with those photos' detections brought to the labels' size, from score_maps()
} BoxStyle;

// `matches` is of `found`.
BoxStyle box_style_find(const Matches *matches, const Detections *found);

// An IoU that leaves such boxes as much room for error as the usual one leaves boxes of one style.
double box_style_iou(const BoxStyle *style);
