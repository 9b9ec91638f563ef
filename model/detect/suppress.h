// Non-maximum suppression: from a network's many guesses to one box a fruit.
#pragma once

#include "model/detect/detector.h"

// Bounds the work that an untrained network, which sees fruit everywhere, can cause.
enum { MAX_CANDIDATES = 30000 };

// At least a half, on which suppress() relies.
#define SAME_FRUIT_IOU 0.55

// For sorting Detections by score.
int detections_best_first(const void *a, const void *b);

// Reorders `candidates`, a GArray of Detection whose boxes have an area. The result is best first.
Detections suppress(GArray *candidates, int class_count, DetectPurpose purpose);
