// Detections in a photo's regions to ignore, which COCO calls crowds.
#pragma once

#include "model/sample.h"

// The most of the box's area that lies in any one region. COCO uses it in place of the IoU.
double ignored_fraction(const Sample *sample, Box box);

static inline bool is_mostly_ignored(const Sample *sample, Box box)
{
    return ignored_fraction(sample, box) >= 0.5;
}

// Drops the detections that lie mostly in a region, but for one on each fruit that is labelled
// there, of any class. The rest keep their order. Returns how many it dropped.
int detections_drop_ignored(Detections *found, const Sample *sample);
