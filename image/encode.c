#include "image/encode.h"

#include "base/files.h"

#include <stdio.h>

#include <jpeglib.h>
#include <png.h>
#include <setjmp.h>

typedef struct {
    struct jpeg_compress_struct jpeg; // first, so that libjpeg's pointer is ours
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    unsigned char *bytes;
    unsigned long size;
} Encoder;

static void escape(j_common_ptr jpeg)
{
    longjmp(((Encoder *)jpeg)->escape, 1);
}

static bool encode(Encoder *encoder, const Image *image, int quality, const char *comment,
                   Error *error)
{
    j_compress_ptr jpeg = &encoder->jpeg;
    jpeg->err = jpeg_std_error(&encoder->errors);
    encoder->errors.error_exit = escape;
    if (setjmp(encoder->escape)) {
        char cause[JMSG_LENGTH_MAX];
        encoder->errors.format_message((j_common_ptr)jpeg, cause);
        return fail(error, "cannot make a JPEG of %d x %d: %s", image->width, image->height, cause);
    }
    jpeg_create_compress(jpeg);
    jpeg_mem_dest(jpeg, &encoder->bytes, &encoder->size);
    jpeg->image_width = image->width;
    jpeg->image_height = image->height;
    jpeg->input_components = PIXEL_BYTES;
    jpeg->in_color_space = JCS_EXT_BGRX;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    if (comment)
        jpeg_write_marker(jpeg, JPEG_COM, (const JOCTET *)comment, strlen(comment));
    for (int y = 0; y < image->height; y++) {
        JSAMPROW row = image->pixels + image_bytes(image->width, y);
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

GBytes *image_encode_jpeg(const Image *image, int quality, const char *comment, Error *error)
{
    Encoder encoder = {0};
    const bool done = encode(&encoder, image, quality, comment, error);
    jpeg_destroy_compress(&encoder.jpeg);
    if (done)
        return g_bytes_new_with_free_func(encoder.bytes, encoder.size, free, encoder.bytes);
    free(encoder.bytes);
    return NULL;
}

static void append_png_bytes(png_structp png, png_bytep bytes, size_t size)
{
    g_byte_array_append(png_get_io_ptr(png), bytes, size);
}

static bool write_png(png_structp png, png_infop info, const Image *image, const char *comment)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_IHDR(png, info, image->width, image->height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_text(png, info,
                 &(png_text){PNG_TEXT_COMPRESSION_NONE, (char *)"Comment", .text = (char *)comment},
                 1);
    png_write_info(png, info);
    png_set_filler(png, 0, PNG_FILLER_AFTER);
    png_set_bgr(png);
    for (int y = 0; y < image->height; y++)
        png_write_row(png, image->pixels + image_bytes(image->width, y));
    png_write_end(png, NULL);
    return true;
}

GBytes *image_encode_png(const Image *image, const char *comment, Error *error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, bytes, append_png_bytes, NULL);
    const bool done = info && write_png(png, info, image, comment);
    png_destroy_write_struct(&png, &info);
    if (done)
        return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
    error_set(error, ERROR_FAILURE, "cannot make a PNG of %d x %d", image->width, image->height);
    return NULL;
}

bool picture_may_be_replaced(const char *path, const char *comment)
{
    enum { COMMENT_WITHIN = 256 };
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    Error unread;
    g_autoptr(GBytes) old = file_read(path, G_MAXINT, &unread);
    return old && g_bytes_get_size(old) &&
           memmem(g_bytes_get_data(old, NULL), MIN(g_bytes_get_size(old), COMMENT_WITHIN), comment,
                  strlen(comment));
}
