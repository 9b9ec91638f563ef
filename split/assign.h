// Deals groups of items into parts: sizes as near the wanted ones as the groups allow, and then
// every trait spread in proportion.
#pragma once

#include <stdint.h>

enum { NO_PART = -1 };

// Something to spread evenly, such as photos of one subset or fruit of one class.
typedef struct {
    int id; // from 0
    double amount;
} Trait;

typedef struct {
    int group; // from 0; shared by items that must land together
    int part;  // an item that has one keeps it, and only counts towards that part
    const Trait *traits;
    int trait_count;
} SplitItem;

// Sets `sizes` to whole numbers in proportion to `weights` that add up to `total`.
void apportion(int total, const double *weights, int part_count, int *sizes);

// Gives a part to each item that has none. A part of weight 0 gets nothing; any other stays empty
// only if there are too few groups. The result depends on the seed and on how the groups are
// numbered, not on the order of the items.
void assign_parts(SplitItem *items, int count, const double *weights, int part_count,
                  uint64_t seed);
