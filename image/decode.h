// Photo files to upright pictures.
#pragma once

#include "image/image.h"

typedef struct {
    int width, height; // of the upright photo, at full size
} PhotoInfo;

// Decodes the photo upright and scales it so that its longer side is `long_side`; 0 keeps its
// size. The decoder shrinks where it can, which is much faster. The caller clears `image`.
// Safe to call from several threads.
bool photo_load(const char *path, int long_side, Image *image, PhotoInfo *info, Error *error);
