// What matching leaves for the scores to read. Private to model/score/.
#pragma once

#include "model/score/score.h"

enum { IOU_COUNT = 10, EVERY_IOU = (1 << IOU_COUNT) - 1 };

// A bit for each size and each IoU threshold from 0.5 up, so that all 40 are matched at once.
typedef uint64_t Cases;

static inline unsigned cases_of_size(Cases cases, FruitSize size)
{
    return (unsigned)(cases >> (size * IOU_COUNT)) & EVERY_IOU;
}

// How one detection fared.
typedef struct {
    double score;
    Cases hit;     // it found a target
    Cases counted; // it is a hit or a false alarm, and not ignored
    int photo, class_index;
} Verdict;

struct Matches {
    Sample *samples;
    int photo_count, class_count;
    Verdict *verdicts; // best first
    size_t verdict_count;
    size_t *first_truth; // by photo, into `found_at`
    double *found_at;    // the score of the detection that found each fruit, or -infinity
};

bool box_has_size(Box box, FruitSize size);
