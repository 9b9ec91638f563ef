// BMP by stb_image: any depth, but not run-length coding.
#include "image/codec.h"

#include <libyuv/convert_argb.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

// stb_image reads zeros past the end of a file, so it gets the bytes through these, which tell.
typedef struct {
    DecodeRequest unread;
    bool overrun;
} Source;

static void skip(void *handle, int count)
{
    Source *source = handle;
    const size_t taken = MIN((size_t)count, source->unread.size);
    source->unread.bytes += taken;
    source->unread.size -= taken;
}

static int read_bytes(void *handle, char *to, int count)
{
    Source *source = handle;
    const int taken = (int)MIN((size_t)count, source->unread.size);
    source->overrun |= taken == 0;
    memcpy(to, source->unread.bytes, (size_t)taken);
    skip(source, taken);
    return taken;
}

static int is_at_end(void *handle)
{
    return ((Source *)handle)->unread.size == 0;
}

static bool fail_cut_short(Error *error)
{
    return fail(error, "damaged BMP (its data ends early); copy it again from its source");
}

bool decode_bmp(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error)
{
    int width = 0, height = 0, channels = 0;
    if (!stbi_info_from_memory(request->bytes, (int)request->size, &width, &height, &channels))
        return fail(error, "a BMP that is compressed or damaged; save it again as PNG");
    // A negative height says that the rows run from the top.
    if (!decode_accept_size(request, width, llabs(height), info, error))
        return false;
    if ((size_t)info->width * (size_t)info->height / 8 > request->size)
        return fail_cut_short(error);

    Source source = {.unread = *request};
    const stbi_io_callbacks callbacks = {.read = read_bytes, .skip = skip, .eof = is_at_end};
    uint8_t *rgb = stbi_load_from_callbacks(&callbacks, &source, &width, &height, &channels, 3);
    bool read = false;
    if (source.overrun)
        fail_cut_short(error);
    else if (!rgb)
        error_set(error, ERROR_FAILURE, "unreadable BMP (%s); save it again as PNG",
                  stbi_failure_reason());
    else
        read = image_new(image, width, height, error);
    if (read)
        RAWToARGB(rgb, width * 3, image->pixels, width * PIXEL_BYTES, width, height);
    stbi_image_free(rgb);
    return read;
}
