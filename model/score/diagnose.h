// What went wrong in one photo, detection by detection, at one IoU and one threshold.
#pragma once

#include "model/score/score.h"

typedef enum {
    MATCH_FOUND,
    MATCH_MISSED,       // of a fruit
    MATCH_DUPLICATE,    // it fits a fruit that a better detection took
    MATCH_BADLY_PLACED, // its IoU with the nearest fruit is from 0.1 to under the rules'
    MATCH_WRONG_CLASS,  // it fits a fruit of another class
    MATCH_BACKGROUND,   // no fruit is near
    MATCH_IGNORED,      // a difficult box, or a detection that one excuses
    MATCH_COUNT
} MatchType;

typedef struct {
    Box box;
    MatchType type;
    // A confusion matrix's row and column. -1 is nothing; a fruit that a detection accounts for
    // has -1 in both.
    int labelled_as, detected_as;
    double score; // NaN for a fruit
} Finding;

// Every detection from `threshold` up, best first, then every fruit that none found. Those that a
// region to ignore excuses are left out, as in a count. The caller unrefs the array of Finding.
GArray *diagnose_photo(const Sample *sample, Detections found, int class_count, MatchRules rules,
                       double threshold);
