#include "image/grey.h"

#include "base/vectors.h"

#include <libyuv/convert_from_argb.h>
#include <string.h>

Grey grey_of_image(const Image *image)
{
    const Grey grey = {image->width, image->height,
                       g_malloc((size_t)image->width * (size_t)image->height)};
    ARGBToJ400(image->pixels, image->width * PIXEL_BYTES, grey.pixels, grey.width, grey.width,
               grey.height);
    return grey;
}

// The fraction of the stretch from `start` to `end` that lies in the pixel.
static inline float fraction_in_pixel(double start, double end, int pixel)
{
    return (float)(MAX(0, MIN(pixel + 1, end) - MAX(pixel, start)) / (end - start));
}

WIDEST_VECTORS void grey_scale(const Grey *from, Box window, const Grey *to)
{
    const double wide = box_width(window) / to->width, tall = box_height(window) / to->height;
    const int taps = (int)ceil(wide) + 1, width = to->width;
    const int first = (int)window.xmin, end = MIN(from->width, (int)ceil(window.xmax));
    g_autofree float *band = g_new0(float, from->width + taps + width + taps * width);
    float *sums = band + from->width + taps, *weights = sums + width;
    g_autofree int *lefts = g_new(int, width);
    for (int column = 0; column < width; column++) {
        const double left = window.xmin + column * wide;
        lefts[column] = (int)left;
        for (int tap = 0; tap < taps; tap++)
            weights[tap * width + column] = fraction_in_pixel(left, left + wide, (int)left + tap);
    }
    for (int row = 0; row < to->height; row++) {
        const double top = window.ymin + row * tall, bottom = MIN(top + tall, from->height);
        memset(band + first, 0, sizeof *band * (size_t)(end - first));
        for (int y = (int)top; y < bottom; y++) {
            const float weight = fraction_in_pixel(top, bottom, y);
            const uint8_t *pixels = from->pixels + (size_t)y * from->width;
#pragma omp simd
            for (int x = first; x < end; x++)
                band[x] += weight * (float)pixels[x];
        }
        memset(sums, 0, sizeof *sums * (size_t)width);
        for (int tap = 0; tap < taps; tap++)
#pragma omp simd
            for (int column = 0; column < width; column++)
                sums[column] += weights[tap * width + column] * band[lefts[column] + tap];
        uint8_t *pixels = to->pixels + (size_t)row * width;
#pragma omp simd
        for (int column = 0; column < width; column++)
            pixels[column] = (uint8_t)(sums[column] + 0.5F);
    }
}
