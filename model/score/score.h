// Scores, by default by COCO's rules: pycocotools' with `maxDets` at matches_cap().
// Photos are matched once; any slice or resample of them is then one pass over sorted detections.
// A sample's regions to ignore are crowds of every class, under any protocol.
// A figure that does not exist, such as AP with no fruit, is NaN.
#pragma once

#include "model/sample.h"

#include <glib.h>

// The threshold where there is no val to choose one on.
#define DEFAULT_THRESHOLD 0.25

// The IoU from which a detection finds a fruit, unless the user chooses another.
#define USUAL_IOU 0.5
#define LOWEST_IOU 0.1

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

// Whose rules match detections to fruit and turn a curve into AP. docs/scores.md compares them.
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

typedef struct {
    Protocol protocol;
    double iou; // for every figure but mAP50, mAP50:95 and AP by size
} MatchRules;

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
Matches *matches_by(MatchRules rules, const Sample *samples, const Detections *found, int count,
                    int class_count);
// The photos of `all`, with only the `chosen` fruit as targets. That has an entry for each truth,
// photo after photo. The others are ignored as COCO ignores the fruit of other sizes: each excuses
// one detection that finds no target. False detections all still count.
Matches *matches_among(const Matches *all, const Detections *found, const bool *chosen);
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

// The shortest decimal that gives the best F1, pooled over classes. DEFAULT_THRESHOLD
// if no fruit was found at all.
double matches_best_threshold(const Matches *matches);

// Ultralytics' choice: the peak of the classes' mean F1, smoothed over a tenth of the scores.
double matches_smoothed_threshold(const Matches *matches);

// Whether a detection scoring at least `threshold` found this fruit.
bool matches_found(const Matches *matches, int photo, int truth, double threshold);

int matches_photo_count(const Matches *matches);

// For each photo, how many of its fruit are targets in the slice. The caller frees them.
int *matches_fruit_by_photo(const Matches *matches, Slice slice);

typedef struct {
    int fruit;
    // From the threshold up: pooled over classes, or by Ultralytics' rules their mean.
    double precision, recall, f1;
    double map50, map50_95, map_at_iou;
    double ap_by_size[SIZE_COUNT]; // over IoU 0.5 to 0.95
} Scores;

Scores score_slice(const Matches *matches, Slice slice, double threshold);
// Only its mAPs, which is faster.
Scores score_maps(const Matches *matches, Slice slice);

// mAP50, mAP50:95, and mAP at the rules' IoU.
typedef enum { MAP50, MAP50_95, MAP_AT_IOU, MAP_KINDS } MapKind;

static inline double scores_map(const Scores *scores, MapKind kind)
{
    return kind == MAP50 ? scores->map50 : kind == MAP50_95 ? scores->map50_95 : scores->map_at_iou;
}

enum { RECALL_POINTS = 101 };

// The best precision at or beyond each hundredth of recall: the mean over the slice's
// classes that have fruit. False if none has.
bool precision_curve(const Matches *matches, Slice slice, double precision[RECALL_POINTS]);

// Hoiem et al.'s normalised AP of matches_among(`all`), at 101 recalls. Each class's hits weigh as
// if it had as many fruit as in `all`, so that few fruit score no lower than many that are as easy.
double normalised_map(const Matches *some, const Matches *all);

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
void score_resamples(const Matches *matches, Slice slice, const Resamples *resamples,
                     double *const maps[MAP_KINDS]);
