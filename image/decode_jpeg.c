// JPEG by libjpeg-turbo. An MPO file is a JPEG with more pictures after it, which are ignored.
#include "image/codec.h"
#include "image/exif.h"

#include <libyuv/convert_argb.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

enum { MAX_SCANS = 200, ROWS_AT_ONCE = 16 };

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr monitor;
    jmp_buf escape;
    Error *error;
    bool single_scan; // known once the header is read
    bool hit_end;
    int scan;
    const uint8_t *file_end;
    const uint8_t *unchecked; // the coded data of this scan from here on may hold zeroed parts
} Decoder;

static void give_up(Decoder *decoder, const char *cause)
{
    error_set(decoder->error, ERROR_FAILURE, "damaged JPEG (%s); copy it again from the camera",
              cause);
    longjmp(decoder->escape, 1);
}

static void on_error(j_common_ptr jpeg)
{
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    give_up((Decoder *)jpeg, cause);
}

// At the file's end libjpeg goes on in a buffer of its own, which holds an end marker.
static const uint8_t *decoded_up_to(const Decoder *decoder)
{
    return decoder->hit_end ? decoder->file_end : decoder->jpeg.src->next_input_byte;
}

// Zeros are valid codes, and an optimised file has long runs of them where the picture is flat.
// Those that stand for lost data put the decoder out of step, so that it has bytes left over at
// `end`.
static void check_left_over_data(Decoder *decoder, const uint8_t *end)
{
    enum { RUN = 16 }; // libjpeg reads up to 8 bytes ahead, which may be a camera's padding
    const uint8_t *start = decoder->unchecked;
    if (!start || end <= start)
        return;
    if (has_zero_run(start, (size_t)(end - start), RUN))
        give_up(decoder, ZEROED_DATA);
    decoder->unchecked = end;
}

// Whether zero bits spell "the rest of this block is empty" in every component.
static bool zeros_mean_flat(const struct jpeg_decompress_struct *jpeg)
{
    for (int i = 0; i < jpeg->comps_in_scan; i++)
        if (jpeg->ac_huff_tbl_ptrs[jpeg->cur_comp_info[i]->ac_tbl_no]->huffval[0] != 0)
            return false;
    return true;
}

static void check_single_scan(Decoder *decoder)
{
    enum { RUN = 64 };     // several blocks with one value in all of their coefficients
    enum { PADDING = 64 }; // that some cameras put before the end marker
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const uint8_t *end = decoded_up_to(decoder);
    const size_t left = (size_t)(decoder->file_end - end);
    const bool at_end =
        jpeg->unread_marker || left < 2 || memmem(end, MIN(left, PADDING), "\xff\xd9", 2);
    if (!jpeg->arith_code && !zeros_mean_flat(jpeg) &&
        has_zero_run(decoder->unchecked, (size_t)(end - decoder->unchecked), RUN))
        give_up(decoder, ZEROED_DATA);
    if (!at_end)
        check_left_over_data(decoder, end);
}

// libjpeg only warns of lost data, and paints it grey. Its other warnings are cameras' quirks.
static void on_message(j_common_ptr jpeg, int level)
{
    Decoder *decoder = (Decoder *)jpeg;
    const int code = jpeg->err->msg_code;
    if (level >= 0)
        return;
    // A single scan that lacks only its end marker is whole; if it is not, it hits a marker next.
    if (code == JWRN_HIT_MARKER || (code == JWRN_JPEG_EOF && !decoder->single_scan))
        give_up(decoder, "its data ends early");
    if (code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
        on_error(jpeg);
    decoder->hit_end |= code == JWRN_JPEG_EOF;
    if (code == JWRN_EXTRANEOUS_DATA) // with the number of bytes that it skipped
        check_left_over_data(decoder, decoded_up_to(decoder) - jpeg->err->msg_parm.i[0]);
}

static void follow_scans(j_common_ptr jpeg)
{
    Decoder *decoder = (Decoder *)jpeg;
    if (decoder->jpeg.input_scan_number > MAX_SCANS)
        give_up(decoder, "too many progressive scans");
    if (decoder->jpeg.input_scan_number != decoder->scan)
        decoder->unchecked = decoded_up_to(decoder);
    decoder->scan = decoder->jpeg.input_scan_number;
}

static void read_exif(const struct jpeg_decompress_struct *jpeg, PhotoInfo *info)
{
    static const char header[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof header && !memcmp(marker->data, header, sizeof header)) {
            exif_read(marker->data + sizeof header, marker->data_length - sizeof header, info);
            return;
        }
}

// Only halvings have vector code. libjpeg rounds a shrunken size up, which stretches the picture by
// up to a pixel: harmless in a draft, but elsewhere it would move the boxes.
static unsigned shrink_factor(const DecodeRequest *request, const PhotoInfo *info)
{
    for (int factor = 8; request->long_side && factor > 1; factor /= 2) {
        const int long_side = MAX(info->width, info->height) / factor;
        const bool exact = info->width % factor == 0 && info->height % factor == 0;
        if (long_side >= request->long_side * (exact || request->grey ? 1 : 2))
            return (unsigned)factor;
    }
    return 1;
}

// Adobe's files, which are nearly all that exist, hold each ink inverted.
static void inks_to_colours(Image *image, bool inverted)
{
    const int invert = inverted ? 0 : 255;
    const uint8_t *end = image->pixels + image_bytes(image->width, image->height);
    for (uint8_t *pixel = image->pixels; pixel < end; pixel += PIXEL_BYTES) {
        const int red = pixel[0] ^ invert, green = pixel[1] ^ invert, blue = pixel[2] ^ invert;
        const int light = pixel[3] ^ invert;
        pixel[PIXEL_RED] = (uint8_t)(red * light / 255);
        pixel[PIXEL_GREEN] = (uint8_t)(green * light / 255);
        pixel[PIXEL_BLUE] = (uint8_t)(blue * light / 255);
        pixel[3] = 255;
    }
}

static void read_rows(struct jpeg_decompress_struct *jpeg, Image *image)
{
    JSAMPARRAY grey = jpeg->out_color_space == JCS_GRAYSCALE
                          ? jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE,
                                                    jpeg->output_width, ROWS_AT_ONCE)
                          : NULL;
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW rows[ROWS_AT_ONCE] = {0};
        const int first = (int)jpeg->output_scanline;
        const int count = MIN(ROWS_AT_ONCE, image->height - first);
        for (int i = 0; i < count; i++)
            rows[i] = image->pixels + image_bytes(image->width, first + i);
        const int read = (int)jpeg_read_scanlines(jpeg, grey ? grey : rows, (JDIMENSION)count);
        for (int i = 0; grey && i < MIN(read, count); i++)
            J400ToARGB(grey[i], 0, rows[i], 0, image->width, 1);
    }
}

static bool read_picture(Decoder *decoder, const DecodeRequest *request, Image *image,
                         PhotoInfo *info)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->monitor;
    jpeg_mem_src(jpeg, request->bytes, request->size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, G_MAXUINT16);
    jpeg_read_header(jpeg, TRUE);
    decoder->single_scan = !jpeg_has_multiple_scans(jpeg);
    if (!decode_accept_size(request, jpeg->image_width, jpeg->image_height, info, decoder->error))
        return false;
    read_exif(jpeg, info);

    const bool inks = jpeg->out_color_space == JCS_CMYK;
    if (!inks)
        jpeg->out_color_space = request->grey ? JCS_GRAYSCALE : JCS_EXT_BGRA;
    jpeg->scale_num = 1;
    jpeg->scale_denom = shrink_factor(request, info);
    jpeg_start_decompress(jpeg);
    if (!image_new(image, (int)jpeg->output_width, (int)jpeg->output_height, decoder->error))
        return false;
    read_rows(jpeg, image);
    if (decoder->single_scan)
        check_single_scan(decoder);
    if (inks)
        inks_to_colours(image, jpeg->saw_Adobe_marker);
    return true;
}

// A function of its own, so that no local variable changes between setjmp and longjmp.
static bool try_to_read(Decoder *decoder, const DecodeRequest *request, Image *image,
                        PhotoInfo *info)
{
    if (setjmp(decoder->escape))
        return false;
    return read_picture(decoder, request, image, info);
}

bool decode_jpeg(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error)
{
    Decoder decoder = {.monitor.progress_monitor = follow_scans,
                       .error = error,
                       .file_end = request->bytes + request->size};
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;
    const bool read = try_to_read(&decoder, request, image, info);
    jpeg_destroy_decompress(&decoder.jpeg);
    return read;
}
