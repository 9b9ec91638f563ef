// How a photo's bytes become the network's input: ImageNet's scaling, which pretrained backbones
// expect.
#pragma once

#include "model/maths/shared.h"

enum { INPUT_COLOURS = 3, INPUT_PIXEL_BYTES = 4 };

// `colour` counts red, green, blue; `pixel` is an Image's blue, green, red and spare byte.
SHARED float pixel_input(const unsigned char *pixel, int colour)
{
    const float mean = colour == 0 ? 0.485F : colour == 1 ? 0.456F : 0.406F;
    const float deviation = colour == 0 ? 0.229F : colour == 1 ? 0.224F : 0.225F;
    return ((float)pixel[2 - colour] - 255 * mean) * (1 / (255 * deviation));
}
