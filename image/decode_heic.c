// HEIC by libheif. The container's own rotation stands a photo upright and libheif applies it, so
// the EXIF orientation, which repeats it, is ignored.
#include "image/codec.h"
#include "image/exif.h"

#include <libheif/heif.h>
#include <libyuv/convert_argb.h>

typedef struct heif_context HeifContext;
typedef struct heif_image_handle HeifHandle;
typedef struct heif_image HeifImage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeifContext, heif_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeifHandle, heif_image_handle_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeifImage, heif_image_release)

static bool succeeded(struct heif_error status, Error *error)
{
    if (status.code == heif_error_Ok)
        return true;
    if (status.code == heif_error_Memory_allocation_error &&
        status.subcode != heif_suberror_Security_limit_exceeded)
        return decode_fail_for_memory(error);
    if (!heif_have_decoder_for_format(heif_compression_HEVC))
        return fail_as(error, ERROR_MACHINE,
                       "this machine's libheif has no decoder for HEIC; install the package "
                       "libheif-plugin-libde265");
    // Only these two surely lie in the file: a plug-in also fails for want of memory or threads.
    const bool damaged =
        status.code == heif_error_Invalid_input || status.code == heif_error_Unsupported_filetype;
    return fail_as(error, damaged ? ERROR_FAILURE : ERROR_MACHINE,
                   "unreadable HEIC (%s); copy it again, or export it as JPEG", status.message);
}

static void read_capture_time(const HeifHandle *handle, PhotoInfo *info)
{
    heif_item_id id;
    if (heif_image_handle_get_list_of_metadata_block_IDs(handle, "Exif", &id, 1) != 1)
        return;
    const size_t size = heif_image_handle_get_metadata_size(handle, id);
    g_autofree uint8_t *block = g_malloc(size);
    if (size < 4 || heif_image_handle_get_metadata(handle, id, block).code != heif_error_Ok)
        return;
    // The block starts with the offset of its TIFF header, big-endian.
    const size_t start =
        4 + ((size_t)block[0] << 24 | (size_t)block[1] << 16 | (size_t)block[2] << 8 | block[3]);
    PhotoInfo exif = {0};
    if (start < size)
        exif_read(block + start, size - start, &exif);
    info->taken_ms = exif.taken_ms;
}

bool decode_heic(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error)
{
    static gsize started;
    if (g_once_init_enter(&started)) {
        heif_init(NULL); // loads the codecs, and is not safe to race
        g_once_init_leave(&started, 1);
    }
    g_autoptr(HeifContext) context = heif_context_alloc();
    g_autoptr(HeifHandle) handle = NULL;
    g_autoptr(HeifImage) picture = NULL;
    if (!succeeded(heif_context_read_from_memory_without_copy(context, request->bytes,
                                                              request->size, NULL),
                   error) ||
        !succeeded(heif_context_get_primary_image_handle(context, &handle), error) ||
        !decode_accept_size(heif_image_handle_get_width(handle),
                            heif_image_handle_get_height(handle), info, error) ||
        !succeeded(heif_decode_image(handle, &picture, heif_colorspace_RGB,
                                     heif_chroma_interleaved_RGB, NULL),
                   error))
        return false;

    int stride = 0;
    const uint8_t *rgb = heif_image_get_plane_readonly(picture, heif_channel_interleaved, &stride);
    if (!decode_accept_size(heif_image_get_width(picture, heif_channel_interleaved),
                            heif_image_get_height(picture, heif_channel_interleaved), info,
                            error) ||
        !image_new(image, info->width, info->height, error))
        return false;
    RAWToARGB(rgb, stride, image->pixels, image->width * PIXEL_BYTES, image->width, image->height);
    read_capture_time(handle, info);
    return true;
}
