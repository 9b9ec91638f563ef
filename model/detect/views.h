// How a scaled photo is shown to the network: whole, or as overlapping tiles.
#pragma once

#include "base/box.h"
#include "image/image.h"

// The grey of whatever the network sees outside a photo.
enum { BLANK_GREY = 114 };

// In pixels of the scaled photo.
typedef struct {
    int left, top, width, height; // the sides are multiples of SIDE_MULTIPLE, and may overhang
    Box core; // it answers for the fruit whose centres lie here, which it sees whole
} View;

// All views of one photo have the same size.
int view_count(const Image *image, int tile);
View view_at(const Image *image, int tile, int index);

// Writes the view's pixels, packed.
void view_copy(const Image *image, View view, uint8_t *to);
