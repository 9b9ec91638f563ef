// Chooses the photos to label next.
#pragma once

#include "model/sample.h"
#include "occlusion/estimate.h"

// Detections that score under this fraction of the model's threshold say nothing of a subset.
#define LOWEST_SCORE_FRACTION 0.25

typedef struct {
    const Photo *photo;
    Detections found;  // from LOWEST_SCORE_FRACTION of the threshold up; borrowed
    double likelihood; // that it falls in the subset asked for; 1 if none is
} Candidate;

// Sets the candidate's `likelihood`. Safe to call from the threads of one OpenMP team.
bool candidate_weigh(OcclusionEstimator *estimator, Candidate *candidate, double threshold,
                     Subset subset, Settings settings, Error *error);

// Up to `wanted` Candidate pointers: the likeliest first, and otherwise at random, with each group
// in proportion to its size. None is a near-duplicate of another, or of a photo that is labelled or
// was picked before. `near` is as in Duplicates, and `group` as in Grouping. The caller unrefs the
// array.
GPtrArray *candidates_sample(const Dataset *dataset, const int *near, const int *group,
                             Candidate *candidates, int count, int wanted, uint64_t seed);
