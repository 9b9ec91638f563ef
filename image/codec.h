// What image/decode.c asks of each file format's decoder.
#pragma once

#include "image/decode.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
    int long_side; // the decoder may shrink the picture down to this; 0 forbids shrinking
    bool grey;     // colour may be left out
    bool size_only;
} DecodeRequest;

// Each gives the picture as it is stored, and in `info` its full stored size and its EXIF values.
// Transparency is ignored, as training tools do. The caller clears `image`, also after a failure.
typedef bool Decode(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error);
Decode decode_jpeg, decode_png, decode_heic, decode_tiff, decode_webp, decode_bmp;

// Refuses more than MAX_PHOTO_MEGAPIXELS, else puts the size in `info`. For a request of the size
// only it then returns false, with no error, so that the decoder stops.
bool decode_accept_size(const DecodeRequest *request, int64_t width, int64_t height,
                        PhotoInfo *info, Error *error);

bool decode_fail_for_memory(Error *error);

// A copy that broke off, or a failing disk, leaves zeros in place of the data.
#define ZEROED_DATA "part of its data is zeros"
bool has_zero_run(const uint8_t *bytes, size_t size, size_t length);
