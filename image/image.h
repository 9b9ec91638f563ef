// Pictures in memory.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Four bytes a pixel, in the order that libyuv calls ARGB and cairo RGB24. Rows are packed.
enum { PIXEL_BLUE, PIXEL_GREEN, PIXEL_RED, PIXEL_BYTES = 4 };

typedef struct {
    int width, height;
    uint8_t *pixels; // owned
} Image;

// The pixels start undefined.
bool image_new(Image *image, int width, int height, Error *error);
void image_clear(Image *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Image, image_clear)

static inline size_t image_bytes(int width, int height)
{
    return (size_t)width * (size_t)height * PIXEL_BYTES;
}

static inline uint8_t *image_pixel(const Image *image, int x, int y)
{
    return image->pixels + image_bytes(image->width, y) + image_bytes(x, 1);
}

// Fills `to`, whose size the caller chose, with all of `from`. Shrinking averages.
void image_scale(const Image *from, Image *to);
