// What weights keep of a training photo, to know it again after resizing or recompression.
#pragma once

#include "image/quality.h"
#include "image/thumbnail.h"

enum { FINGERPRINT_WHOLE_SIDE = SIGNATURE_SIDE / 2, FINGERPRINT_FRUIT_SIDE = 10 };

// The whole photo coarsely, and one fruit finely: that tells photos with one background apart.
// It is stored as it is.
typedef struct {
    uint64_t hash; // of the file's content
    uint8_t whole[FINGERPRINT_WHOLE_SIDE * FINGERPRINT_WHOLE_SIDE];
    uint8_t window[4]; // left, top, right and bottom, in 255ths of the photo
    uint8_t fruit[FINGERPRINT_FRUIT_SIDE * FINGERPRINT_FRUIT_SIDE];
} Fingerprint;

// It takes the largest of `boxes`, which are on a photo of `width` x `height`; with none, the
// middle.
Fingerprint fingerprint_of(uint64_t hash, const Thumbnail *thumbnail, const Box *boxes, int count,
                           int width, int height);

// For an upright photo, and boxes in its pixels.
Fingerprint fingerprint_of_image(uint64_t hash, const Image *photo, const Box *boxes, int count);

// The `whole` of a photo with this signature.
void fingerprint_whole(const Signature *signature, uint8_t *whole);

// A quick test that every copy passes.
bool fingerprint_may_match(const Fingerprint *fingerprint, const uint8_t *whole);

// The test that follows it.
bool fingerprint_matches(const Fingerprint *fingerprint, const Thumbnail *thumbnail);
