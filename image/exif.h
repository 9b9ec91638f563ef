// What cit takes from EXIF: which way up a photo is, and when and where it was taken.
#pragma once

#include "base/box.h"
#include "image/decode.h"

// `tiff` starts at the TIFF header, or at JPEG's "Exif" before it. Sets the orientation, time
// and position that it holds, if any.
void exif_read(const uint8_t *tiff, size_t size, PhotoInfo *info);

// PhotoInfo's `taken_ms`, from the texts of DateTimeOriginal and SubSecTimeOriginal.
int64_t exif_time_ms(const char *stamp, const char *fraction);

// The same JPEG without its APP1 segments, which hold EXIF; NULL if it is no plain JPEG.
GBytes *jpeg_without_exif(GBytes *file);

static inline bool orientation_swaps_sides(int orientation)
{
    return orientation >= 5;
}

// Turns a picture as stored into the upright one.
bool orientation_turn_image(Image *image, int orientation, Error *error);

// From a box on the stored picture to the same box on the upright photo that `info` describes.
Box orientation_turn_box(Box box, const PhotoInfo *info);
