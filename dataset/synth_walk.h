// A rendered video of a walk along a row, with every fruit in every frame: the truth for counting.
#pragma once

#include "base/progress.h"

#include <stdint.h>

#define SYNTH_WALK_VIDEO "walk.mp4"
#define SYNTH_WALK_TRUTH "walk.csv"

typedef struct {
    int width, height; // even
    double seconds, rate;
    uint64_t seed;
} WalkSettings;

// The distinct fruit of which some frame shows at least half.
typedef struct {
    int frames, near_row, row_behind, on_ground;
} WalkSummary;

// Replaces what cit-synth left in `folder` before.
bool synth_write_walk(const char *folder, WalkSettings settings, WalkSummary *summary,
                      Progress *progress, Error *error);
