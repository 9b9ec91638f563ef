// Pictures to photo files.
#pragma once

#include "image/image.h"

// The bytes of a JPEG file, which the caller unrefs. `quality` is 1 to 100; `comment` may be NULL.
// Safe to call from several threads.
GBytes *image_encode_jpeg(const Image *image, int quality, const char *comment, Error *error);
GBytes *image_encode_png(const Image *image, const char *comment, Error *error);

// Whether nothing is at `path`, or a picture that was encoded with this comment.
bool picture_may_be_replaced(const char *path, const char *comment);
