// A heat map laid over a picture.
#pragma once

#include "image/image.h"

// Stretches a grid of values from 0 to 1 smoothly over the image, and tints it from blue to red.
void image_draw_heat(Image *image, const float *values, int width, int height);
