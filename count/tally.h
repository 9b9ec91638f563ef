// What was counted in one input: a video, or a run of overlapping photos.
#pragma once

#include "image/position.h"

#include <glib.h>

typedef struct {
    char *path;        // of the video, or of the photos' folder, as the user named it
    int frames;        // or photos
    int width, height; // of an upright frame
    bool damaged;      // part of the input could not be read, so fruit are missing
    bool unread;       // none of it could be read; only in saved results
    Position position;
    char *weights; // the model's name
    double threshold;
    char **classes;    // ends with NULL
    int *by_class;     // distinct fruit
    GArray *diameters; // doubles: of each well-visible fruit, in pixels of the full frame
} Tally;

// With no fruit yet. It copies the texts.
Tally *tally_new(const char *path, const char *weights, const char *const *classes);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

// `diameter` is NaN for a fruit that was never seen well enough to measure.
void tally_add_fruit(Tally *tally, int class_index, double diameter);

int tally_fruit(const Tally *tally);

// Whether the same weights and threshold counted both.
bool tally_counted_alike(const Tally *a, const Tally *b);
