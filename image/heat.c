#include "image/heat.h"

#include <math.h>

enum { LEVELS = 256 };

// How much of each pixel is the tint's.
#define OPACITY 0.5

// Blue, cyan, yellow and red, as papers print Grad-CAM; already weighted by the opacity.
static void fill_tints(uint8_t tints[LEVELS][PIXEL_BYTES])
{
    static const double peaks[] = {[PIXEL_BLUE] = 1, [PIXEL_GREEN] = 2, [PIXEL_RED] = 3};
    for (int level = 0; level < LEVELS; level++)
        for (int channel = PIXEL_BLUE; channel <= PIXEL_RED; channel++) {
            const double strength = 1.5 - fabs(3.6 * level / (LEVELS - 1) - peaks[channel]);
            tints[level][channel] = (uint8_t)(255 * OPACITY * CLAMP(strength, 0, 1));
        }
}

// The two cells that a pixel's centre lies between, and how far it is towards the second.
typedef struct {
    int first, second;
    float way;
} Between;

static Between between_cells(int pixel, int pixels, int cells)
{
    const float at = fmaxf(0, (pixel + 0.5F) * cells / pixels - 0.5F);
    return (Between){(int)at, MIN((int)at + 1, cells - 1), at - floorf(at)};
}

void image_draw_heat(Image *image, const float *values, int width, int height)
{
    uint8_t tints[LEVELS][PIXEL_BYTES];
    fill_tints(tints);
    g_autofree float *line = g_new0(float, width);
    uint8_t *pixel = image->pixels;
    for (int y = 0; y < image->height; y++) {
        const Between rows = between_cells(y, image->height, height);
        for (int x = 0; x < width; x++)
            line[x] = (1 - rows.way) * values[rows.first * width + x] +
                      rows.way * values[rows.second * width + x];
        for (int x = 0; x < image->width; x++, pixel += PIXEL_BYTES) {
            const Between cells = between_cells(x, image->width, width);
            const float heat = (1 - cells.way) * line[cells.first] + cells.way * line[cells.second];
            const uint8_t *tint = tints[heat > 0 ? (int)((LEVELS - 1) * MIN(heat, 1)) : 0];
            for (int channel = PIXEL_BLUE; channel <= PIXEL_RED; channel++)
                pixel[channel] = (uint8_t)((1 - OPACITY) * pixel[channel]) + tint[channel];
        }
    }
}
