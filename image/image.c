#include "image/image.h"

#include <libyuv/scale_argb.h>

bool image_new(Image *image, int width, int height, Error *error)
{
    *image = (Image){width, height, g_try_malloc(image_bytes(width, height))};
    if (!image->pixels)
        return fail_as(error, ERROR_MEMORY, "no memory for a picture of %d x %d", width, height);
    return true;
}

void image_clear(Image *image)
{
    g_free(image->pixels);
    *image = (Image){0};
}

static void scale_bilinear(const Image *from, Image *to)
{
    ARGBScale(from->pixels, from->width * PIXEL_BYTES, from->width, from->height, to->pixels,
              to->width * PIXEL_BYTES, to->width, to->height, kFilterBilinear);
}

void image_scale(const Image *from, Image *to)
{
    if (from->width <= 2 * to->width || from->height <= 2 * to->height) {
        scale_bilinear(from, to);
        return;
    }
    // libyuv reads only 2 x 2 pixels for each that it writes, so a deeper shrink goes by halves.
    g_auto(Image) half = {from->width / 2, from->height / 2, NULL};
    half.pixels = g_malloc(image_bytes(half.width, half.height));
    scale_bilinear(from, &half);
    image_scale(&half, to);
}
