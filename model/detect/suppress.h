// Non-maximum suppression: from a network's many guesses to one box a fruit.
#pragma once

#include "model/detect/detector.h"

// Reorders `candidates`, a GArray of Detection. The result is best first.
Detections suppress(GArray *candidates, int class_count, DetectPurpose purpose);
