#include "image/encode.h"

#include <stdio.h>

#include <jpeglib.h>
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
