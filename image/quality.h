// What ingest measures in its one decoding of a photo.
#pragma once

#include "image/grey.h"

enum { QUALITY_LONG_SIDE = 320 }; // the size that photos are measured at

typedef struct {
    double sharpness;  // 0 is featureless, and a crisp photo has 1.5; exposure hardly changes it
    double shadows;    // the grey, from 0 to 1, that a tenth of the pixels are darker than
    double highlights; // and that a fiftieth are brighter than
    double blown;      // the fraction of pixels that are nearly white
} Quality;

// A tiny grey copy of the upright photo, squeezed square: alike for near-duplicates.
enum { SIGNATURE_SIDE = 16 };
typedef struct {
    uint8_t grey[SIGNATURE_SIDE * SIGNATURE_SIDE];
} Signature;

void quality_measure(const Grey *photo, Quality *quality, Signature *signature);
