// Which boxes of two lists lie on each other, without trying every pair.
#pragma once

#include "base/box.h"

#include <glib.h>

typedef struct {
    int a, b; // indices into the two lists
    double score;
} BoxPair;

// The BoxPairs whose IoU, which is their score, is at least `min_iou` > 0. The caller unrefs them.
// A box gets at most a few dozen partners, so a heap of boxes on one spot costs little memory.
GArray *box_pairs(const Box *a, int a_count, const Box *b, int b_count, double min_iou);

// Highest score first; equals keep their order.
void box_pairs_sort(GArray *pairs);

// Keeps the pairs of a one-to-one matching, taking the highest scores first.
void box_pairs_keep_best(GArray *pairs);
