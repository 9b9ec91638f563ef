// Grey pictures in memory.
#pragma once

#include "base/box.h"
#include "image/image.h"

typedef struct {
    int width, height;
    uint8_t *pixels; // rows are packed
} Grey;

// The caller frees the pixels.
Grey grey_of_image(const Image *image);

static inline Box grey_frame(const Grey *grey)
{
    return (Box){0, 0, grey->width, grey->height};
}

// Fills `to` with the `window` of `from`, which lies inside it. Each pixel is the mean of the area
// that it covers, parts of pixels included, so that a photo and a resized copy give the same
// values.
void grey_scale(const Grey *from, Box window, const Grey *to);
