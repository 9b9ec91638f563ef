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

// A rectangle of an Image.
typedef struct {
    const Image *image;
    int start[2], size[2]; // along x and y
} Region;

static Region split_off(Region *region, int axis, int size)
{
    Region first = *region;
    first.size[axis] = size;
    region->start[axis] += size;
    region->size[axis] -= size;
    return first;
}

// libyuv refuses longer sides, so the panorama of a whole row goes in pieces.
static void scale_region(Region from, Region to)
{
    enum { LONGEST_SIDE = 32767 };
    for (int axis = 0; axis < 2; axis++)
        if (from.size[axis] > LONGEST_SIDE && to.size[axis] > 1) {
            const int half = to.size[axis] / 2;
            const int source = (int)((int64_t)from.size[axis] * half / to.size[axis]);
            scale_region(split_off(&from, axis, source), split_off(&to, axis, half));
            scale_region(from, to);
            return;
        }
    ARGBScale(image_pixel(from.image, from.start[0], from.start[1]),
              from.image->width * PIXEL_BYTES, from.size[0], from.size[1],
              image_pixel(to.image, to.start[0], to.start[1]), to.image->width * PIXEL_BYTES,
              to.size[0], to.size[1], kFilterBilinear);
}

static void scale_bilinear(const Image *from, Image *to)
{
    scale_region((Region){from, .size = {from->width, from->height}},
                 (Region){to, .size = {to->width, to->height}});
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
