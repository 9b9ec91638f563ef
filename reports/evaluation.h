// A run's detections matched to the labels in force: what every report is made from.
#pragma once

#include "db/runs.h"
#include "model/score/score.h"

typedef enum {
    THRESHOLD_FROM_VAL,
    THRESHOLD_GIVEN,
    THRESHOLD_DEFAULT,
    THRESHOLD_FROM_SCORED, // Ultralytics' rules choose it on the very photos that they score
} ThresholdSource;

// It borrows its pointers. The arrays hold the scored photos, as `matches` numbers them.
typedef struct {
    const Dataset *dataset;
    const Run *run; // with an id of 0 it stands for a weights file
    Part part;      // PART_NONE is every labelled photo
    const Photo *const *photos;
    const Sample *samples;
    const Detections *found;
    const int64_t *groups;
    int count;
    const Matches *matches;  // a truth's index is its fruit's; classes are the dataset's
    const char *computed_in; // the network's precision, such as "bf16"; NULL if imported
    Protocol protocol;
    double threshold;
    ThresholdSource threshold_source;

    // Photos of the part that are left out:
    int leaked;     // the weights trained on them, or train holds a copy
    int undetected; // the run has no detections for them as they are now
    int unshared;   // another run of a comparison does not score them
    // Photos whose labels have changed since the run used them:
    int relabelled, relabelled_in_training;

    int of_train; // photos of the part that the run's split has in train
} Evaluation;

// Such labels lean towards the model that drew them.
static inline int scored_from_prelabels(const Evaluation *evaluation)
{
    int count = 0;
    for (int i = 0; i < evaluation->count; i++)
        count += evaluation->photos[i]->from_prelabel;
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
