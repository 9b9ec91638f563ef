// From the guesses of a photo's views to one box a fruit.
#pragma once

#include "model/detect/detector.h"

// In the photo's pixels. A guess that lies in the padding leaves a thinner one when clipped.
enum { THINNEST_BOX = 1 };

// Boxes are on the full-size photo.
typedef struct {
    Box window;      // what the view showed
    GArray *guesses; // of Detection
} ViewGuesses;

// An empty GArray of ViewGuesses, which owns their guesses.
GArray *view_guesses_new(void);

// Adds a view to such an array, and returns its guesses, to be filled.
GArray *view_guesses_add(GArray *views, Box window);

// Suppresses within each view, and then joins what two views saw of one fruit, be it larger than
// their overlap. Fruit that one view tells apart stay apart. The result is best first.
Detections merge_views(GArray *views, int class_count, DetectPurpose purpose);
