// Non-maximum suppression: from a network's many candidates to one box a fruit.
#pragma once

#include "model/detect/detector.h"

// An untrained network sees faint fruit everywhere. So in scoring, only candidates under this score
// are ever dropped: past a view's MAX_CANDIDATES, or where a class already has the cap that its
// surer boxes would earn as labels. Counting drops none.
#define FAINT_SCORE 0.01
enum { MAX_CANDIDATES = 30000 };

// At least a half, on which suppress() relies.
#define SAME_FRUIT_IOU 0.55

// For sorting Detections by score.
int detections_best_first(const void *a, const void *b);

// Reorders `candidates`, a GArray of Detection whose boxes have an area. The result is best first.
Detections suppress(GArray *candidates, int class_count, DetectPurpose purpose);

// The same for detections that stay as they are. For counting, it leaves each fruit of a scoring
// pass under its best class alone.
Detections suppress_again(Detections found, int class_count, DetectPurpose purpose);

// One detection for each fruit that several passes of a photo found, with the mean of their boxes
// and of their scores. A pass that missed the fruit gives it a score of 0.
Detections average_passes(const Detections *passes, int count, int class_count,
                          DetectPurpose purpose);
