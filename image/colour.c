#include "image/colour.h"

#include "base/vectors.h"

#include <libyuv/planar_functions.h>
#include <math.h>
#include <string.h>

// The byte of the colour that is fullest at this hue, in sixths of a turn. `hue` is under 6.
static inline uint32_t colour_byte(float hue, float fullest_at, float value, float chroma)
{
    const float apart = __builtin_fabsf(hue - fullest_at), around = 6 - apart;
    const float beyond = MIN(apart, around) - 1, fade = MAX(beyond, 0);
    return (uint32_t)(int32_t)(value - chroma * MIN(fade, 1) + 0.5F);
}

WIDEST_VECTORS static void scale_hsv(uint32_t *pixels, size_t count, float hue_gain,
                                     float saturation_gain, float value_gain)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float red = (float)(int32_t)(pixels[i] >> 8 * PIXEL_RED & 255);
        const float green = (float)(int32_t)(pixels[i] >> 8 * PIXEL_GREEN & 255);
        const float blue = (float)(int32_t)(pixels[i] >> 8 * PIXEL_BLUE & 255);
        const float upper = MAX(green, blue), lower = MIN(green, blue);
        const float top = MAX(red, upper), spread = top - MIN(red, lower);
        const float lean = top == red ? green - blue : top == green ? blue - red : red - green;
        const float base = top == red ? 0.0F : top == green ? 2.0F : 4.0F;
        float hue = base + lean / MAX(spread, 1);
        hue = hue_gain * (hue < 0 ? hue + 6 : hue);
        hue = hue >= 6 ? hue - 6 : hue;
        const float saturation = saturation_gain * spread / MAX(top, 1);
        const float value = MIN(value_gain * top, 255), chroma = value * MIN(saturation, 1);
        pixels[i] = colour_byte(hue, 0, value, chroma) << 8 * PIXEL_RED |
                    colour_byte(hue, 2, value, chroma) << 8 * PIXEL_GREEN |
                    colour_byte(hue, 4, value, chroma) << 8 * PIXEL_BLUE | 0xff000000U;
    }
}

void image_scale_hsv(Image *image, float hue, float saturation, float value)
{
    scale_hsv((uint32_t *)image->pixels, (size_t)image->width * image->height, hue, saturation,
              value);
}

void image_apply_tone(Image *image, Tone tone)
{
    uint8_t table[256][PIXEL_BYTES] = {0};
    for (int byte = 0; byte < 256; byte++) {
        const double level = 0.5 + tone.contrast * (pow(byte / 255.0, tone.gamma) - 0.5);
        for (int colour = 0; colour <= PIXEL_RED; colour++)
            table[byte][colour] = (uint8_t)CLAMP(255 * level * tone.gains[colour] + 0.5, 0, 255);
    }
    RGBColorTable(image->pixels, image->width * PIXEL_BYTES, *table, 0, 0, image->width,
                  image->height);
}

void image_mirror(Image *image)
{
    const size_t size = image_bytes(image->width, 1);
    g_autofree uint8_t *copy = g_malloc(size); // libyuv cannot mirror in place
    for (uint8_t *row = image->pixels; row < image->pixels + size * image->height; row += size)
        ARGBMirror(memcpy(copy, row, size), 0, row, 0, image->width, 1);
}
