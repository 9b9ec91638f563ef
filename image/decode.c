#include "base/files.h"
#include "image/codec.h"
#include "image/exif.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

bool decode_accept_size(const DecodeRequest *request, int64_t width, int64_t height,
                        PhotoInfo *info, Error *error)
{
    if (width < 1 || height < 1)
        return fail(error, "the picture has no pixels; copy it again from the camera");
    if ((double)width * (double)height > MAX_PHOTO_MEGAPIXELS * 1e6)
        return fail(error, "%ld x %ld pixels is over the limit of %d megapixels; cut it into tiles",
                    (long)width, (long)height, MAX_PHOTO_MEGAPIXELS);
    info->width = (int)width;
    info->height = (int)height;
    return !request->size_only;
}

bool decode_fail_for_memory(Error *error)
{
    return fail_as(error, ERROR_MEMORY,
                   "not enough memory to decode it; the file may be fine, so try again with more");
}

bool has_zero_run(const uint8_t *bytes, size_t size, size_t length)
{
    // Any such run has a byte at a multiple of its length.
    for (size_t at = length - 1; at < size; at += length) {
        size_t start = at, end = at;
        while (end < size && end - at < length && bytes[end] == 0)
            end++;
        while (end > at && start > 0 && bytes[start - 1] == 0)
            start--;
        if (end - start >= length)
            return true;
    }
    return false;
}

static bool holds_bytes(const DecodeRequest *request, size_t offset, const char *magic, size_t size)
{
    return request->size >= offset + size && memcmp(request->bytes + offset, magic, size) == 0;
}

#define holds_at(request, offset, magic) holds_bytes(request, offset, magic, sizeof(magic) - 1)

// NULL if the bytes start like no format that cit reads.
static Decode *decoder_for(const DecodeRequest *request)
{
    if (holds_at(request, 0, "\xff\xd8\xff"))
        return decode_jpeg;
    if (holds_at(request, 0, "\x89PNG"))
        return decode_png;
    if (holds_at(request, 4, "ftyp"))
        return decode_heic;
    if (holds_at(request, 0, "II*\0") || holds_at(request, 0, "MM\0*") ||
        holds_at(request, 0, "II+\0") || holds_at(request, 0, "MM\0+"))
        return decode_tiff;
    if (holds_at(request, 0, "RIFF") && holds_at(request, 8, "WEBP"))
        return decode_webp;
    if (holds_at(request, 0, "BM") && holds_at(request, 15, "\0\0\0"))
        return decode_bmp;
    return NULL;
}

bool photo_has_signature(const char *path)
{
    uint8_t start[32];
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const ssize_t size = read(file, start, sizeof start);
    close(file);
    const DecodeRequest request = {.bytes = start, .size = (size_t)MAX(size, 0)};
    Decode *decoder = decoder_for(&request);
    if (decoder == decode_heic) // sound files have the same container
        return holds_at(&request, 8, "hei") || holds_at(&request, 8, "mif");
    return decoder != NULL;
}

static bool decode_stored(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error)
{
    Decode *decoder = decoder_for(request);
    if (decoder) {
        // The libraries report a failed allocation in many words, and some as damage.
        errno = 0;
        if (decoder(request, image, info, error))
            return true;
        return errno == ENOMEM ? decode_fail_for_memory(error) : false;
    }
    if (request->size == 0)
        return fail(error, "the file is empty; copy it again from the camera");
    return fail(error,
                "not a photo that cit reads (" PHOTO_FORMATS "); convert it to one of those");
}

bool photo_scale(Image *image, const PhotoInfo *info, int long_side, Error *error)
{
    const double scale = (double)long_side / MAX(info->width, info->height);
    const int width = MAX(1, (int)lround(info->width * scale));
    const int height = MAX(1, (int)lround(info->height * scale));
    if (width == image->width && height == image->height)
        return true;
    Image scaled;
    if (!image_new(&scaled, width, height, error))
        return false;
    image_scale(image, &scaled);
    image_clear(image);
    *image = scaled;
    return true;
}

static bool decode(GBytes *file, int long_side, bool draft, Image *image, PhotoInfo *info,
                   Error *error)
{
    const DecodeRequest request = {g_bytes_get_data(file, NULL), g_bytes_get_size(file), long_side,
                                   .grey = draft};
    *image = (Image){0};
    *info = (PhotoInfo){.orientation = 1};
    // Scaling comes before turning, which then has fewer pixels to move.
    if (!decode_stored(&request, image, info, error) ||
        (long_side && !draft && !photo_scale(image, info, long_side, error)) ||
        !orientation_turn_image(image, info->orientation, error)) {
        error_classify(error, ERROR_DAMAGED);
        image_clear(image);
        return false;
    }
    if (orientation_swaps_sides(info->orientation))
        *info = (PhotoInfo){info->height, info->width, info->orientation, info->taken_ms,
                            info->position};
    return true;
}

bool photo_decode(GBytes *file, int long_side, Image *image, PhotoInfo *info, Error *error)
{
    return decode(file, long_side, false, image, info, error);
}

bool photo_decode_draft(GBytes *file, int long_side, Image *image, PhotoInfo *info, Error *error)
{
    return decode(file, long_side, true, image, info, error);
}

bool photo_load(const char *path, int long_side, Image *image, PhotoInfo *info, Error *error)
{
    *image = (Image){0};
    g_autoptr(GBytes) file = file_read(path, MAX_PHOTO_BYTES, error);
    if (!file)
        return false;
    if (photo_decode(file, long_side, image, info, error))
        return true;
    error_prefix(error, path);
    return false;
}

Image photo_stored_shape(const char *path)
{
    Error ignored;
    g_autoptr(GBytes) file = file_read(path, MAX_PHOTO_BYTES, &ignored);
    if (!file)
        return (Image){0};
    const DecodeRequest request = {g_bytes_get_data(file, NULL), g_bytes_get_size(file),
                                   .size_only = true};
    PhotoInfo info = {0};
    decode_stored(&request, &(Image){0}, &info, &ignored);
    return (Image){info.width, info.height, NULL};
}

uint64_t content_hash(GBytes *file)
{
    return XXH3_64bits(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
}
