// From the candidates of a photo's views to one box a fruit.
#pragma once

#include "model/detect/detector.h"

// In the photo's pixels. A candidate that lies in the padding leaves a thinner one when clipped.
enum { THINNEST_BOX = 1 };

// Boxes are on the full-size photo.
typedef struct {
    Box window;         // what the view showed
    GArray *candidates; // of Detection
} ViewCandidates;

// An empty GArray of ViewCandidates, which owns their candidates.
GArray *view_candidates_new(void);

// Adds a view to such an array, and returns its candidates, to be filled.
GArray *view_candidates_add(GArray *views, Box window);

// Suppresses within each view, and then joins what two views saw of one fruit, be it larger than
// their overlap. Fruit that one view tells apart stay apart. The result is best first.
Detections merge_views(GArray *views, int class_count, DetectPurpose purpose);
