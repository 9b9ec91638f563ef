// How well the estimates agree with people, where both exist.
#pragma once

#include "db/dataset.h"

typedef struct {
    int fruit;
    double mean_error, bias; // of the estimate less the person's value; NaN without fruit
    double rank_correlation; // Spearman's; NaN unless both vary
} FractionAgreement;

typedef struct {
    int compared, agreed;
} Verdicts;

typedef struct {
    FractionAgreement fractions[FRACTION_KINDS];
    Verdicts flags;    // occluded or not, by the estimate before the flag bounds it
    Verdicts subsets;  // a person's subset, and the one that the rules give
    int ignored_flags; // see folders_weigh_flags()
} Agreement;

// Over the labelled ones among `photos`, which holds Photo pointers.
Agreement agreement_measure(const GPtrArray *photos, Settings settings);
