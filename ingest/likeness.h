// How alike two photos look, from their signatures.
#pragma once

#include "image/quality.h"

// The steps in brightness between a signature's cells, across and down. Brightness itself would
// make all photos with sky above and grass below alike.
typedef struct {
    int8_t steps[SIGNATURE_SIDE][SIGNATURE_SIDE][2];
    uint64_t sketch; // the signs of the coarsest waves: like photos differ in few of these bits
    bool blank;      // too plain to be told from other plain photos
} Look;

void look_of(const Signature *signature, Look *look);

// Two photos this alike are near-duplicates.
#define NEAR_LIKENESS 0.6

// 1 for the same view and about 0 for unrelated ones. It is that of the least alike half, so that
// two photos with only a part in common score low. `b` is moved by whole cells first.
double likeness(const Look *a, const Look *b, int across, int down);

// The best likeness with `b` moved by at most one cell.
double likeness_with_shift(const Look *a, const Look *b);
