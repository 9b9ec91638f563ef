#include "model/detect/source.h"

static bool load_file(const void *paths, int index, int long_side, Image *image, PhotoInfo *info,
                      Error *error)
{
    return photo_load(((const char *const *)paths)[index], long_side, image, info, error);
}

PhotoSource photo_files(const char *const *paths, int count)
{
    return (PhotoSource){load_file, paths, count};
}

static bool load_pixels(const void *pixels, int index G_GNUC_UNUSED, int long_side, Image *image,
                        PhotoInfo *info, Error *error)
{
    return pixels_load(pixels, long_side, image, info, error);
}

PhotoSource photo_pixels(const Pixels *pixels)
{
    return (PhotoSource){load_pixels, pixels, 1};
}
