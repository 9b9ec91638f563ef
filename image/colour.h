// Changes to a whole picture, in place.
#pragma once

#include "image/image.h"

// Multiplies each pixel's hue, which wraps, and its saturation and value, which stop at full.
void image_scale_hsv(Image *image, float hue, float saturation, float value);

// A tone curve: a byte's fraction of white is raised to `gamma`, scaled by `contrast` around the
// middle, and multiplied by its colour's gain.
typedef struct {
    double gamma, contrast, gains[3];
} Tone;

void image_apply_tone(Image *image, Tone tone);

// Swaps left and right.
void image_mirror(Image *image);
