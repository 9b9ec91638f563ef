// The rule that sorts photos into the subsets of the paper's Table 1.
#pragma once

#include "db/dataset.h"

// From the fruit's fractions and flags alone: a person's choice for the photo is not looked at.
Subset subset_of(const Fruit *fruit, int count, Settings settings);

// A step of loading. Sets every photo's `subset`: a person's choice, else its folder's, else the
// rule's.
void subsets_assign(Dataset *dataset);

// Why the photo has its `subset`, to follow "because". The caller frees it.
char *subset_reason(const Photo *photo, Settings settings);
