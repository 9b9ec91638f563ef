// What was counted in one input: a video, or a run of overlapping photos.
#pragma once

#include "image/position.h"

#include <glib.h>

// What the user chose, apart from the model.
typedef struct {
    bool near_row; // leave out the fruit of the rows behind
    double ground; // and those in this lowest part of the picture
    double fps;    // as asked for; 0 for photos
    int size;      // as in DetectOptions
} CountMethod;

typedef struct {
    char *path;        // of the video, or of the photos' folder, as the user named it
    int frames;        // or photos
    int width, height; // of an upright frame
    bool damaged;      // part of the input could not be read, so fruit are missing
    bool unread;       // none of it could be read; only in saved results
    Position position;
    char *weights; // the model's name
    double threshold;
    CountMethod method;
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

// What differs in how the two were counted, such as "thresholds"; NULL if nothing does.
const char *tally_difference(const Tally *a, const Tally *b);
