// Whether one picture carries on where another ends, as tiles cut from one photo do.
#pragma once

#include "image/thumbnail.h"

enum { BORDER_DEPTH = 32, BORDER_LENGTH = 96 };

typedef struct {
    uint8_t greys[SIDE_COUNT][EDGE_LENGTH];
    // The steps in brightness along those, and along each side's outer lines in the thumbnail.
    int8_t edges[SIDE_COUNT][EDGE_LENGTH];
    int8_t lines[SIDE_COUNT][BORDER_DEPTH][BORDER_LENGTH];
} Borders;

void borders_find(const Thumbnail *thumbnail, Borders *borders);

// Whether the two abut, or overlap by up to about a third, with two of their sides in line.
// `side` is then that of `a` on which `b` lies.
bool borders_meet(const Borders *a, const Borders *b, Side *side);
