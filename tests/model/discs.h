// Photos of red and blue discs on a dark ground: a task that a network learns in seconds.
#pragma once

#include "model/sample.h"

#include <glib.h>

enum { DISCS_A_PHOTO = 4 };

extern const char *const disc_classes[];

typedef struct {
    Sample *samples;
    Truth *truths;
    GPtrArray *paths;
    int count;
} Discs;

// Writes the photos into the current folder. Each has one disc, `side` across, in each quarter.
Discs discs_new(int count, int width, int height, int side, uint64_t seed);
void discs_clear(Discs *discs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Discs, discs_clear)
