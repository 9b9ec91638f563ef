// Changes to a whole picture, in place.
#pragma once

#include "image/image.h"

// Multiplies each pixel's hue, which wraps, and its saturation and value, which stop at full.
void image_scale_hsv(Image *image, float hue, float saturation, float value);

// Swaps left and right.
void image_mirror(Image *image);
