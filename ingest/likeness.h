// How alike two photos look, from their signatures.
#pragma once

#include "image/quality.h"
#include "image/view.h"

// The steps in brightness between a signature's cells, across and down. Brightness itself would
// make all photos with sky above and grass below alike.
typedef struct {
    const Signature *signature; // borrowed
    int8_t steps[SIGNATURE_SIDE][SIGNATURE_SIDE][2];
    uint64_t sketch; // the signs of the coarsest waves: like photos differ in few of these bits
    bool blank;      // too plain to be told from other plain photos
} Descriptor;

void descriptor_of(const Signature *signature, Descriptor *descriptor);

// The sketch that the photo would have in that pose.
uint64_t sketch_in_pose(uint64_t sketch, int pose);

// The likeness with `b` in that pose.
double likeness_in_pose(const Descriptor *a, const Descriptor *b, int pose);

// Two photos this alike may be near-duplicates. Different trees stay under 0.4.
#define NEAR_LIKENESS 0.55

// 1 for the same view and about 0 for unrelated ones. It is that of the least alike half, so that
// two photos with only a part in common score low.
double likeness(const Descriptor *a, const Descriptor *b);

// Whether the likeness is at least `value`, which is quicker to tell.
bool likeness_reaches(const Descriptor *a, const Descriptor *b, double value);

// The likeness once `b` is moved, zoomed and cropped, by up to a tenth or so, to fit `a`.
double likeness_aligned(const Descriptor *a, const Descriptor *b);
