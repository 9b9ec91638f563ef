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
    Protocol protocol;
    Sample *samples;
    int photo_count, class_count;
    Verdict *verdicts; // best first
    size_t verdict_count;
    size_t *first_truth; // by photo, into `found_at`
    double *found_at;    // the score of the detection that found each fruit, or -infinity
};

bool box_has_size(Box box, FruitSize size);
int matches_fruit(const Matches *matches, Slice slice);

static inline bool slice_has_class(Slice slice, int class_index)
{
    return !slice.one_class || class_index == slice.class_index;
}

// At IoU 0.5.
static inline bool verdict_counts_in(const Verdict *verdict, Slice slice)
{
    return slice_has_class(slice, verdict->class_index) &&
           cases_of_size(verdict->counted, slice.size) & 1;
}

typedef struct {
    double recall, precision;
} CurvePoint;

// By any rules but COCO's, from the curve's point at each hit, which it overwrites, and the
// precision after the very last detection.
double protocol_average_precision(Protocol protocol, CurvePoint *points, int count,
                                  double last_precision);

// Ultralytics' precision and recall.
CurvePoint mean_over_classes(const Matches *matches, Slice slice, double threshold);
