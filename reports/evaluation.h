// A run's detections matched to the labels in force: what every report is made from.
#pragma once

#include "db/runs.h"
#include "model/cost.h"
#include "model/score/box_style.h"
#include "model/train/recipe.h"

typedef enum {
    THRESHOLD_FROM_VAL,
    THRESHOLD_FROM_WEIGHTS, // of a weights file, whose val is not known
    THRESHOLD_GIVEN,
    THRESHOLD_DEFAULT,
    THRESHOLD_FROM_SCORED, // Ultralytics' rules choose it on the very photos that they score
} ThresholdSource;

typedef struct {
    int photos;                       // that were timed; 0 if none was
    double seconds;                   // a photo, from its file to its boxes
    const char *device, *computed_in; // interned
} Speed;

// What a paper's methods say of a run. The strings are static or interned, and NULL if unknown.
typedef struct {
    const char *model; // "n" or "s"
    bool darknet, gcfm, anchor_free;
    const char *optimiser; // without it, `recipe` is unknown
    Recipe recipe;         // whose rate is the one that was used
    int64_t seed;
    int crop, val_photos;
} TrainingFacts;

// How a run was trained, and what came of it. NULL and 0 are unknown, as all is of an imported run.
typedef struct {
    char *network, *start;
    uint64_t start_digest; // tells starts of one name apart
    int size, batch;
    int64_t steps;
    int photos;
    uint64_t data; // a hash of those photos' labels
    TrainingFacts training;
    ModelCost cost;
    Speed speed;
} Provenance;

// It borrows its pointers. The arrays hold the scored photos, as `matches` numbers them.
typedef struct Evaluation Evaluation;
struct Evaluation {
    const Dataset *dataset;
    const Run *run; // with an id of 0 it stands for a weights file
    Part part;      // PART_NONE is every labelled photo
    const Photo *const *photos;
    const Sample *samples;
    const Detections *found;   // for AP
    const Detections *counted; // what cit-detect gives, or all that was imported
    const int64_t *groups;
    const bool *grouped; // it shares a group with train
    int count;
    const Matches *matches; // a truth's index is its fruit's; classes are the dataset's
    // The network's precision, such as "bf16", for AP and for the rest. NULL if imported.
    const char *computed_in, *counted_in;
    Protocol protocol;
    double iou; // as in MatchRules
    double threshold;
    ThresholdSource threshold_source;

    // Photos of the part that are left out:
    int leaked;     // the weights trained on them, or train holds a copy
    int undetected; // the run has no detections for them as they are now
    int repeated;   // a copy of theirs is scored
    int unshared;   // another run of a comparison does not score them
    // Photos whose labels have changed since the run used them:
    int relabelled, relabelled_in_training;

    int of_train; // photos of the part that the run's split has in train

    int grouped_with_train;      // photos of the part, scored or left out
    const Evaluation *ungrouped; // the same without those; NULL if none of them is scored

    double lowest_score; // of an imported run's detections; else 0
    // Where an imported run's detector seems to have held back detections, which lowers its AP:
    double cut_score; // `lowest_score`; else 0
    int cut_count;    // no photo has more than this; else 0

    BoxStyle box_style;
    Provenance provenance; // once it has been described
};

static inline bool is_cut(const Evaluation *evaluation)
{
    return evaluation->cut_score > 0 || evaluation->cut_count > 0;
}

// Such labels lean towards the model that drew them.
static inline int scored_from_prelabels(const Evaluation *evaluation)
{
    int count = 0;
    for (int i = 0; i < evaluation->count; i++)
        count += evaluation->photos[i]->from_prelabel;
    return count;
}

static inline int scored_with_regions(const Evaluation *evaluation)
{
    int count = 0;
    for (int i = 0; i < evaluation->count; i++)
        count += evaluation->samples[i].ignored_count > 0;
    return count;
}

static inline Subset scored_subset(const Photo *photo)
{
    return photo->subset == SUBSET_NONE ? SUBSET_UNKNOWN : photo->subset;
}

static inline const char *subset_or_all(Subset subset)
{
    return subset == SUBSET_NONE ? "all" : SUBSET_NAMES[subset];
}
