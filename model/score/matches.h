// What matching leaves for the scores to read. Private to model/score/.
#pragma once

#include "model/score/score.h"

// The IoU thresholds: the rules' own, and then COCO's ten from 0.5 up.
enum {
    OWN_IOU,
    IOU_50,
    COCO_IOUS = 10,
    IOU_COUNT = IOU_50 + COCO_IOUS,
    EVERY_IOU = (1 << IOU_COUNT) - 1
};

// A bit for each size and each IoU threshold, so that all 44 are matched at once.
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
    int photo;
    unsigned class_index : 31;
    bool past_cap : 1; // AP leaves it out
} Verdict;

// A fruit that is to be found.
typedef struct {
    int photo, class_index;
    unsigned sizes; // a bit for each FruitSize that it has
} Target;

struct Matches {
    MatchRules rules;
    Sample *samples;
    int photo_count, class_count, cap;
    Verdict *verdicts; // best first
    size_t verdict_count;
    size_t *first_truth; // by photo, into the next two
    bool *is_target;
    double *found_at; // the score of the detection that found each fruit, or -infinity
    Matches *counted; // from matches_count_with(), or NULL

    // Both class by class, so that scoring each class in turn is one pass over all.
    uint32_t *places; // into `verdicts`; NULL with one class
    Target *targets;
    size_t *first_place, *first_target; // by class, and the end of the last
};

// Fills in those last fields.
void matches_index_classes(Matches *matches);

static inline const Matches *matches_counted(const Matches *matches)
{
    return matches->counted ? matches->counted : matches;
}

// The verdicts of a slice's classes, best first.
typedef struct {
    const Verdict *verdicts;
    const uint32_t *places;
    size_t count;
} Ranking;

Ranking matches_ranking(const Matches *matches, Slice slice);

static inline const Verdict *ranking_at(Ranking ranking, size_t index)
{
    return &ranking.verdicts[ranking.places ? ranking.places[index] : index];
}

// The targets of a slice's classes, of every size.
typedef struct {
    const Target *first, *end;
} Targets;

Targets matches_targets(const Matches *matches, Slice slice);

static inline bool target_has_size(const Target *target, FruitSize size)
{
    return target->sizes >> size & 1;
}

bool box_has_size(Box box, FruitSize size);
int matches_fruit(const Matches *matches, Slice slice);

// The slice's classes are those from this one up to slice_end().
static inline int slice_start(Slice slice)
{
    return slice.one_class ? slice.class_index : 0;
}

static inline int slice_end(const Matches *matches, Slice slice)
{
    return slice.one_class ? slice.class_index + 1 : matches->class_count;
}

// At the rules' IoU.
static inline bool verdict_counts_in(const Verdict *verdict, FruitSize size)
{
    return cases_of_size(verdict->counted, size) & 1;
}

typedef struct {
    double recall, precision;
} CurvePoint;

// By any rules but COCO's, from the curve's point at each hit, which it overwrites, and the
// precision after the very last detection.
double protocol_average_precision(Protocol protocol, CurvePoint *points, int count,
                                  double last_precision);

// Ultralytics' precision and recall, and its F1.
CurvePoint mean_over_classes(const Matches *matches, Slice slice, double threshold, double *f1);
