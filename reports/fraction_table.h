// How much is known of the fruit's hidden fractions.
#pragma once

#include "db/splits.h"

#include <stdio.h>

typedef struct {
    int given, estimated, unknown; // fruit
} FractionSources;

// Of the labelled ones among some photos.
typedef struct {
    int photos, fruit;
    int subsets[SUBSET_COUNT]; // photos
    int untagged;              // photos that have no subset yet
    int given_subsets;
    FractionSources fractions[FRACTION_KINDS];
} FractionCensus;

// `photos` holds Photo pointers.
FractionCensus fraction_census(const GPtrArray *photos);
void fraction_census_print(const FractionCensus *census, const GPtrArray *photos,
                           const Split *split, FILE *to);

// A row a fruit with people's fractions, to fill in and give back to cit-tag. Estimates are left
// out: read back, they would pass for people's values.
void fraction_table_print(const GPtrArray *photos, const Dataset *dataset, FILE *to);
