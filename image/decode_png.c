// PNG by libpng: any depth, palette or interlacing.
#include "image/codec.h"
#include "image/exif.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

static void on_error(png_structp png, png_const_charp cause)
{
    error_set(png_get_error_ptr(png), ERROR_FAILURE,
              "damaged PNG (%s); copy it again from its source", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void read_bytes(png_structp png, png_bytep to, size_t count)
{
    DecodeRequest *unread = png_get_io_ptr(png);
    if (count > unread->size)
        png_error(png, "its data ends early");
    memcpy(to, unread->bytes, count);
    unread->bytes += count;
    unread->size -= count;
}

// libpng takes, and may clear, as much memory as a chunk claims to hold, before it reads any.
static png_voidp allocate(png_structp png, png_alloc_size_t bytes)
{
    enum { LONGEST_ROW_BYTES = 16 << 20 };
    const DecodeRequest *unread = png_get_mem_ptr(png);
    return bytes <= unread->size + LONGEST_ROW_BYTES ? malloc(bytes) : NULL;
}

static bool read_picture(png_structp png, png_infop header, Image *image, PhotoInfo *info,
                         Error *error)
{
    png_read_info(png, header);
    if (!decode_accept_size(png_get_io_ptr(png), png_get_image_width(png, header),
                            png_get_image_height(png, header), info, error) ||
        !image_new(image, info->width, info->height, error))
        return false;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    png_set_bgr(png);
    png_set_filler(png, 255, PNG_FILLER_AFTER);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, header);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < image->height; y++)
            png_read_row(png, image->pixels + image_bytes(image->width, y), NULL);
    return true;
}

static bool try_to_read(png_structp png, png_infop header, Image *image, PhotoInfo *info,
                        Error *error)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_picture(png, header, image, info, error);
}

// ImageMagick, for one, puts EXIF after the pixels. A file that is damaged only there is whole.
static void read_exif(png_structp png, png_infop header, PhotoInfo *info)
{
    if (!setjmp(png_jmpbuf(png)))
        png_read_end(png, header);
    png_bytep exif = NULL;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png, header, &size, &exif))
        exif_read(exif, size, info);
}

bool decode_png(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error)
{
    DecodeRequest unread = *request;
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, error, on_error, on_warning,
                                               &unread, allocate, NULL);
    png_infop header = png_create_info_struct(png);
    png_set_read_fn(png, &unread, read_bytes);
    const bool read =
        header ? try_to_read(png, header, image, info, error) : decode_fail_for_memory(error);
    if (read)
        read_exif(png, header, info);
    png_destroy_read_struct(&png, &header, NULL);
    return read;
}
