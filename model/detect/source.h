// Where the photos to detect in come from.
#pragma once

#include "image/decode.h"
#include "image/pixels.h"

typedef struct {
    // As photo_load(), for photo `index`. Several threads call it at once.
    bool (*load)(const void *context, int index, int long_side, Image *image, PhotoInfo *info,
                 Error *error);
    const void *context;
    int count;
} PhotoSource;

// It borrows the paths.
PhotoSource photo_files(const char *const *paths, int count);

// One picture, which it borrows.
PhotoSource photo_pixels(const Pixels *pixels);
