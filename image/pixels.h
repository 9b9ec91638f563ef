// A picture in another program's memory.
#pragma once

#include "image/decode.h"

// The bytes of a pixel, in the order in which they lie.
typedef enum { ORDER_RGB, ORDER_BGR, ORDER_RGBA, ORDER_BGRA, ORDER_GREY, ORDER_COUNT } PixelOrder;

typedef struct {
    const uint8_t *bytes; // borrowed
    int width, height;
    size_t stride; // from one row to the next; 0 if the rows are packed
    PixelOrder order;
} Pixels;

// Anything amiss is a usage error.
bool pixels_check(const Pixels *pixels, Error *error);

// As photo_load, for pixels that have passed that check.
bool pixels_load(const Pixels *pixels, int long_side, Image *image, PhotoInfo *info, Error *error);
