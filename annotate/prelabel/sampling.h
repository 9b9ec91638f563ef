// Chooses the photos most worth labelling next.
#pragma once

#include "occlusion/estimate.h"
#include "model/sample.h"

// Detections that score under this part of the model's threshold are not worth looking at.
#define DOUBTFUL_FROM 0.25

typedef struct {
    Photo *photo;
    Detections found;  // from DOUBTFUL_FROM of the threshold up; borrowed
    double doubt;      // from next_doubt
    double likelihood; // that it falls in the subset asked for; 1 if none is
} Candidate;

// A score, stretched so that the threshold becomes even odds.
double next_odds(double score, double threshold);

// How many of a photo's boxes could go either way, with crowded photos held back, since they take
// longer to label.
double next_doubt(Detections found, double threshold);

// Sets the candidate's `likelihood`. Safe to call from the threads of one OpenMP team.
bool next_weigh_subset(OcclusionJudge *judge, Candidate *candidate, double threshold, Subset subset,
                       Settings settings, Error *error);

typedef struct {
    const Dataset *dataset;
    const int *near, *group; // by photo: its near-duplicates' first, and its group in a split
    double threshold;
    bool at_random; // a fair sample: doubt and variety play no part
    uint64_t seed;
} Picking;

// Up to `wanted` Candidate pointers, best first. None is a near-duplicate of another, or of a photo
// that is labelled or was picked before. The caller unrefs the array.
GPtrArray *next_pick(const Picking *picking, Candidate *candidates, int count, int wanted);
