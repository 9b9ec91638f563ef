// The rule that sorts photos into the subsets of the paper's Table 1.
#pragma once

#include "db/dataset.h"

// From the fruit's shares alone: a person's choice for the photo is not looked at.
Subset subset_of(const Fruit *fruit, int count, Settings settings);
