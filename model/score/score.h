// Scores, by default by COCO's rules: pycocotools' with `maxDets` at matches_cap().
// Photos are matched once; any slice or resample of them is then one pass over sorted detections.
// A sample's regions to ignore are crowds of every class, under any protocol.
// A figure that does not exist, such as AP with no fruit, is NaN.
#pragma once

#include "model/sample.h"

#include <glib.h>

// The threshold where there is no val to choose one on.
#define DEFAULT_THRESHOLD 0.25

enum { USUAL_CAP = 300 };

// How many detections of a photo and class AP takes, where a photo has up to so many such fruit:
// room for twice as many, in hundreds. Precision, recall, counts and thresholds take them all.
static inline int detection_cap(int fruit)
{
    return MAX(USUAL_CAP, (2 * fruit + 99) / 100 * 100);
}

// By area in the full-size photo: up to 32², from there to 96², and from there up.
typedef enum { SIZE_ANY, SIZE_SMALL, SIZE_MEDIUM, SIZE_LARGE, SIZE_COUNT } FruitSize;

typedef struct {
    double map50, map50_95;
    double threshold; // of the best F1
} ScoreSummary;

// All that a validation pass needs. `found[i]` is what was detected in `samples[i]`, for scoring.
// The threshold is the best for counting, where a fruit has only its best class.
ScoreSummary score_summary(const Sample *samples, const Detections *found, int count,
                           int class_count);

// Whose rules match detections to fruit and turn a curve into AP. docs/commands.md compares them.
typedef enum {
    PROTOCOL_COCO,
    PROTOCOL_ULTRALYTICS, // YOLOv5's, which YOLOv8 kept
    PROTOCOL_ULTRALYTICS_8_4,
    PROTOCOL_VOC, // from 2010
    PROTOCOL_VOC07,
} Protocol;
extern const char *const PROTOCOL_NAMES[]; // NULL-terminated

static inline bool protocol_is_ultralytics(Protocol protocol)
{
    return protocol == PROTOCOL_ULTRALYTICS || protocol == PROTOCOL_ULTRALYTICS_8_4;
}

// Which fruit to score. Zeroed, it is all of them.
typedef struct {
    bool one_class;
    int class_index;
    FruitSize size;
} Slice;

typedef struct Matches Matches;

// Detections may come in any order. Equal scores rank by photo, then in the order given.
// It borrows the samples' truths, whose class indices, like the detections', are below
// `class_count`.
Matches *matches_new(const Sample *samples, const Detections *found, int count, int class_count);
Matches *matches_by(Protocol protocol, const Sample *samples, const Detections *found, int count,
                    int class_count);
void matches_free(Matches *matches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matches, matches_free)

// From now on precision, recall, the best threshold and matches_found() go by these detections of
// each photo, and only AP by the first ones.
void matches_count_with(Matches *matches, const Detections *counted);

// detection_cap() for the most crowded photo; 0 where the protocol has no cap.
int matches_cap(const Matches *matches);

// Deals the photos out to `part_count` new Matches, in which they keep their order and are numbered
// from 0. They get only the detections of the slice's classes. The caller unrefs the array.
GPtrArray *matches_divide(const Matches *matches, Slice slice, const int *part_of_photo,
                          int part_count);

// The shortest decimal that gives the best F1, pooled over classes at IoU 0.5. DEFAULT_THRESHOLD
// if no fruit was found at all.
double matches_best_threshold(const Matches *matches);

// Ultralytics' choice: the peak of the classes' mean F1, smoothed over a tenth of the scores.
double matches_smoothed_threshold(const Matches *matches);

// Whether a detection scoring at least `threshold` found this fruit, at IoU 0.5.
bool matches_found(const Matches *matches, int photo, int truth, double threshold);

int matches_photo_count(const Matches *matches);

// For each photo, how many of its fruit are targets in the slice. The caller frees them.
int *matches_fruit_by_photo(const Matches *matches, Slice slice);

typedef struct {
    int fruit;
    // At IoU 0.5, from the threshold up: pooled over classes, or by Ultralytics' rules their mean.
    double precision, recall;
    double map50, map50_95;
    double ap_by_size[SIZE_COUNT]; // over IoU 0.5 to 0.95
} Scores;

Scores score_slice(const Matches *matches, Slice slice, double threshold);

enum { RECALL_POINTS = 101 };

// The best precision at or beyond each hundredth of recall, at IoU 0.5: the mean over the slice's
// classes that have fruit. False if none has.
bool precision_curve(const Matches *matches, Slice slice, double precision[RECALL_POINTS]);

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
