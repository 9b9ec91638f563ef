#include "image/pixels.h"

#include <libyuv.h>

// libyuv names the orders from the other end.
static const struct {
    size_t pixel_bytes;
    int (*convert)(const uint8_t *, int, uint8_t *, int, int, int);
} orders[ORDER_COUNT] = {
    [ORDER_RGB] = {3, RAWToARGB}, [ORDER_BGR] = {3, RGB24ToARGB}, [ORDER_RGBA] = {4, ABGRToARGB},
    [ORDER_BGRA] = {4, ARGBCopy}, [ORDER_GREY] = {1, J400ToARGB},
};

static size_t row_bytes(const Pixels *pixels)
{
    return orders[pixels->order].pixel_bytes * (size_t)pixels->width;
}

bool pixels_check(const Pixels *pixels, Error *error)
{
    if (!pixels->bytes || pixels->width < 1 || pixels->height < 1)
        return fail_usage(error, "the picture has no pixels");
    if ((unsigned)pixels->order >= ORDER_COUNT)
        return fail_usage(error, "%d is not a pixel format", (int)pixels->order);
    if ((double)pixels->width * pixels->height > MAX_PHOTO_MEGAPIXELS * 1e6)
        return fail_usage(error, "a picture of %d x %d is over the limit of %d megapixels",
                          pixels->width, pixels->height, MAX_PHOTO_MEGAPIXELS);
    if (pixels->stride && (pixels->stride < row_bytes(pixels) || pixels->stride > INT_MAX))
        return fail_usage(error, "a stride of %zu bytes does not suit rows of %zu", pixels->stride,
                          row_bytes(pixels));
    return true;
}

bool pixels_load(const Pixels *pixels, int long_side, Image *image, PhotoInfo *info, Error *error)
{
    *info = (PhotoInfo){pixels->width, pixels->height, .orientation = 1};
    if (!image_new(image, pixels->width, pixels->height, error))
        return false;
    const size_t stride = pixels->stride ? pixels->stride : row_bytes(pixels);
    orders[pixels->order].convert(pixels->bytes, (int)stride, image->pixels,
                                  pixels->width * PIXEL_BYTES, pixels->width, pixels->height);
    return !long_side || photo_scale(image, info, long_side, error);
}
