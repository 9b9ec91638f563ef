// Scores by COCO's rules, equal to pycocotools' with a cap of 300 detections a photo and class.
// Photos are matched once; any slice or resample of them is then one pass over sorted detections.
// A figure that does not exist, such as AP with no fruit, is NaN.
#pragma once

#include "model/sample.h"

#include <glib.h>

// The threshold where there is no val to choose one on.
#define DEFAULT_THRESHOLD 0.25

enum { MAX_DETECTIONS = 300 }; // a photo and class

// By area in the full-size photo: up to 32², from there to 96², and from there up.
typedef enum { SIZE_ANY, SIZE_SMALL, SIZE_MEDIUM, SIZE_LARGE, SIZE_COUNT } FruitSize;

typedef struct {
    double map50, map50_95;
    double threshold; // of the best F1
} ScoreSummary;

// All that a validation pass needs. `found[i]` is what was detected in `samples[i]`.
ScoreSummary score_summary(const Sample *samples, const Detections *found, int count,
                           int class_count);

typedef struct Matches Matches;

// Detections may come in any order. Equal scores rank by photo, then in the order given.
// It borrows the samples' truths, whose class indices, like the detections', are below
// `class_count`.
Matches *matches_new(const Sample *samples, const Detections *found, int count, int class_count);
void matches_free(Matches *matches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matches, matches_free)

// Deals the photos out to `part_count` new Matches, in which they keep their order and are numbered
// from 0. The caller unrefs the array.
GPtrArray *matches_divide(const Matches *matches, const int *part_of_photo, int part_count);

// The shortest decimal that gives the best F1, pooled over classes at IoU 0.5. DEFAULT_THRESHOLD
// if no fruit was found at all.
double matches_best_threshold(const Matches *matches);

// Whether a detection scoring at least `threshold` found this fruit, at IoU 0.5.
bool matches_found(const Matches *matches, int photo, int truth, double threshold);

// Which fruit to score. Zeroed, it is all of them.
typedef struct {
    bool one_class;
    int class_index;
    FruitSize size;
} Slice;

int matches_photo_count(const Matches *matches);

// How many of the photo's fruit are targets in the slice.
int matches_fruit_in(const Matches *matches, int photo, Slice slice);

typedef struct {
    int fruit;
    double precision, recall; // pooled over classes at IoU 0.5, from the threshold up
    double map50, map50_95;
    double ap_by_size[SIZE_COUNT]; // over IoU 0.5 to 0.95
} Scores;

Scores score_slice(const Matches *matches, Slice slice, double threshold);

// Many weightings of the same photos, such as a bootstrap's.
typedef struct {
    int count;
    int group_count;
    const int *group_of_photo;
    // Fills in how many times resample number `index` takes each group. Any thread may call it.
    void (*draw)(int index, int *times, const void *context);
    const void *context;
} Resamples;

// Fills `resamples->count` values of each figure.
void score_resamples(const Matches *matches, Slice slice, const Resamples *resamples, double *map50,
                     double *map50_95);
