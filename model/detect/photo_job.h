// One photo on its way through its passes: the host's work before and after the network's.
#pragma once

#include "model/detect/inference.h"
#include "model/detect/search.h"

typedef struct {
    int index;     // in the source
    PassPlan pass; // under way or next; its size is 0 once the result is complete
    Image decoded; // kept for passes that are no larger
    ScaledPhoto shown;
    Search search;
} PhotoJob;

// It borrows the rules.
PhotoJob *photo_job_new(int index, const SearchRules *rules);
void photo_job_free(PhotoJob *job);

// Of the pictures that it holds in its next pass.
int photo_job_largest_side(const PhotoJob *job);

// Makes `shown` ready for the network.
void photo_job_begin_pass(PhotoJob *job, PhotoSource source);
// Merges the network's candidates, and then chooses the next pass or completes the result.
void photo_job_end_pass(PhotoJob *job);
