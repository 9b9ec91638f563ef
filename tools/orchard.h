// The labelled photos that the shipped weights are trained on.
#pragma once

#include "image/image.h"

// The lines of a split's list. The caller frees them.
GStrv orchard_stems(const char *list_path, Error *error);

// The stems of a folder's JPEG files, in order. The caller frees them.
GStrv orchard_stems_in(const char *folder, Error *error);

// Loads FOLDER/STEM.jpg with its longer side at `side`, or as it is for 0, and appends the boxes of
// STEM.xml, in the image's pixels, to `boxes`, an array of Box. `hash` may be NULL.
bool orchard_load(const char *folder, const char *stem, int side, Image *image, GArray *boxes,
                  uint64_t *hash, Error *error);
