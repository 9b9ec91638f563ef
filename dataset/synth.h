// A folder of rendered, labelled photos: demo and test data.
#pragma once

#include "base/error.h"
#include "base/progress.h"

#include <stdint.h>

// In the folder: each fruit's hidden fractions, in the form that cit-tag reads.
#define SYNTH_FRACTIONS_FILE "hidden-shares.csv"

// And the list of the files that are cit's own.
#define SYNTH_LIST ".cit-synth"

typedef struct {
    int count, width, height;
    uint64_t seed;
} SynthSettings;

typedef struct {
    int ripe, unripe;
} SynthSummary;

// Replaces what an earlier call left in `folder`. Scene N depends on the size and seed alone.
bool synth_write(const char *folder, SynthSettings settings, SynthSummary *summary,
                 Progress *progress, Error *error);
