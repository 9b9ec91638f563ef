// How a scaled photo is shown to the network: whole, or as overlapping tiles.
#pragma once

#include "base/box.h"
#include "image/image.h"

// The grey of whatever the network sees outside a photo.
enum { BLANK_GREY = 114 };

// In pixels of the scaled photo.
typedef struct {
    int left, top, width, height; // the sides are multiples of SIDE_MULTIPLE, and may overhang
    Box core;                     // the views' cores tile the plane
} View;

// All views of one photo have the same size.
int view_count(const Image *image, int tile);
View view_at(const Image *image, int tile, int index);

bool view_owns(View view, double x, double y);

// Whether the view answers for a fruit with this centre, which it then sees whole. Near a seam two
// views do, or each could leave the fruit to the other.
bool view_answers_for(View view, double x, double y);

// Writes the view's pixels, packed.
void view_copy(const Image *image, View view, uint8_t *to);
