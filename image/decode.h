// Photo files to upright pictures. The content picks the decoder, never the file's name.
// Every function is safe to call from several threads.
#pragma once

#include "image/image.h"
#include "image/position.h"

#define PHOTO_FORMATS "JPEG, PNG, HEIC, TIFF, WebP and BMP"

// Larger photos are refused before they are decoded.
enum { MAX_PHOTO_MEGAPIXELS = 256, MAX_PHOTO_BYTES = 512 << 20 };

typedef struct {
    int width, height; // of the upright photo, at full size
    int orientation;   // EXIF's 1 to 8: how the stored pixels were turned to stand upright
    int64_t taken_ms;  // the camera's clock, in milliseconds since 1970; 0 if unknown
    Position position;
} PhotoInfo;

// Decodes the photo upright and scales it so that its longer side is `long_side`; 0 keeps its
// size. The decoder shrinks where it can, which is much faster. The caller clears `image`.
bool photo_load(const char *path, int long_side, Image *image, PhotoInfo *info, Error *error);

// As photo_load, from a file's bytes. The error does not name the file.
bool photo_decode(GBytes *file, int long_side, Image *image, PhotoInfo *info, Error *error);

// Scales a picture of the photo so that its longer side is `long_side`.
bool photo_scale(Image *image, const PhotoInfo *info, int long_side, Error *error);

// The cheapest decoding that still reads every byte: the photo in grey, upright, at whichever size
// from `long_side` up the decoder makes fastest. A smaller photo keeps its size.
bool photo_decode_draft(GBytes *file, int long_side, Image *image, PhotoInfo *info, Error *error);

// The width and height in the file's header, before any turning, and no pixels. Zeros if it has
// none.
Image photo_stored_shape(const char *path);

// Whether the file starts as one of PHOTO_FORMATS does. Most RAW files do too.
bool photo_has_signature(const char *path);

// What identifies a file's content: in the dataset, and in the weights that were trained on it.
uint64_t content_hash(GBytes *file);
