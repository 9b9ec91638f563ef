// Fills a training session's inputs. The `n`th picture of a run depends only on the seed and on n,
// whatever the threads and the batch size, so a run can carry on from any point.
#pragma once

#include "model/session.h"
#include "model/train/augment.h"
#include "model/train/train.h"

typedef struct {
    const PhotoCache *photos;
    const Augmentation *augmentation;
    uint64_t seed;
    const PhotoCache *pseudo_labelled; // may be NULL
    int *order;                        // of the photos, in the epoch before `next_epoch`
    int64_t next_epoch;
} Batches;

void batches_clear(Batches *batches);

// The rows that the truths tensor needs for each picture.
int batches_truth_rows(const TrainJob *job);

// Stages the pictures from number `first` on, and the drop factors.
bool batches_stage(Batches *batches, const Session *session, int64_t first, bool mosaic,
                   Error *error);
