// What went wrong in one photo, detection by detection, at IoU 0.5 and one threshold.
#pragma once

#include "model/score/score.h"

typedef enum {
    FATE_FOUND,
    FATE_MISSED,       // of a fruit
    FATE_DUPLICATE,    // it fits a fruit that a better detection took
    FATE_BADLY_PLACED, // its IoU with the nearest fruit is from 0.1 to under 0.5
    FATE_WRONG_CLASS,  // it fits a fruit of another class
    FATE_BACKGROUND,   // no fruit is near
    FATE_IGNORED,      // a difficult box, or a detection that one excuses
    FATE_COUNT
} Fate;

typedef struct {
    Box box;
    Fate fate;
    // A confusion matrix's row and column. -1 is nothing; a fruit that a detection accounts for
    // has -1 in both.
    int labelled_as, detected_as;
    double score; // NaN for a fruit
} Finding;

// Every detection from `threshold` up, best first, then every fruit that none found. The caller
// unrefs the array of Finding.
GArray *diagnose_photo(const Sample *sample, Detections found, int class_count, Protocol protocol,
                       double threshold);
