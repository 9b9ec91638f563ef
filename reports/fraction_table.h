// How much is known of the fruit's hidden shares.
#pragma once

#include "db/dataset.h"

#include <stdio.h>

typedef struct {
    int given, estimated, unknown; // fruit
} ShareSources;

// Of the labelled ones among some photos.
typedef struct {
    int photos, fruit;
    int subsets[SUBSET_COUNT]; // photos
    int untagged;              // photos that have no subset yet
    int given_subsets;
    ShareSources shares[SHARE_KINDS];
} ShareCensus;

// `photos` holds Photo pointers.
ShareCensus share_census(const GPtrArray *photos);
void share_census_print(const ShareCensus *census, const GPtrArray *photos, const Dataset *dataset,
                        FILE *to);

// A row a fruit with people's shares, to fill in and give back to cit-tag. Estimates are left out:
// read back, they would pass for people's values.
void share_sheet_print(const GPtrArray *photos, const Dataset *dataset, FILE *to);
