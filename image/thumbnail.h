// A small grey copy of an upright photo: enough to tell whether two photos show the same fruit.
#pragma once

#include "image/grey.h"

enum { THUMBNAIL_PIXELS = 96 * 96, THUMBNAIL_LEAST_SIDE = 48, EDGE_LENGTH = 256 };
typedef enum { SIDE_LEFT, SIDE_RIGHT, SIDE_TOP, SIDE_BOTTOM, SIDE_COUNT } Side;

// All bytes, and stored as it is.
typedef struct {
    uint8_t width, height; // in the photo's proportions, up to 4:1
    uint8_t grey[THUMBNAIL_PIXELS];
    uint8_t edges[SIDE_COUNT][EDGE_LENGTH]; // the outermost pixels, in finer steps
} Thumbnail;

void thumbnail_make(const Grey *photo, Thumbnail *thumbnail);

// Whether bytes from a file can be used as a thumbnail.
bool thumbnail_is_sound(const Thumbnail *thumbnail);

// Borrows the pixels, only to read them.
static inline Grey thumbnail_grey(const Thumbnail *thumbnail)
{
    return (Grey){thumbnail->width, thumbnail->height, (uint8_t *)thumbnail->grey};
}
