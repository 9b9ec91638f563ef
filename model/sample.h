// What the model is handed and what it gives back. Boxes are on the upright photo at full size.
#pragma once

#include "base/box.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    Box box;
    int class_index;
    bool difficult; // neither target nor background
} Truth;

// A labelled photo. It borrows its pointers.
typedef struct {
    const char *path;
    int width, height;
    uint64_t hash; // of the file's content
    const Truth *truths;
    int truth_count, ignored_count;
    const Box *ignored; // regions that are neither fruit nor background, but for the truths in them
} Sample;

// An empty array of Sample that owns their truths and regions, and borrows their paths.
GArray *samples_new(void);

typedef struct {
    Box box;
    int class_index;
    double score;
} Detection;

// One photo's detections.
typedef struct {
    Detection *items; // owned; g_free
    int count;
} Detections;
