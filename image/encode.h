// Pictures to photo files.
#pragma once

#include "image/image.h"

// The bytes of a JPEG file, which the caller unrefs. `quality` is 1 to 100; `comment` may be NULL.
// Safe to call from several threads.
GBytes *image_encode_jpeg(const Image *image, int quality, const char *comment, Error *error);
