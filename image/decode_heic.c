// HEIC by libheif. The container's own rotation stands a photo upright and libheif applies it, so
// the EXIF orientation, which repeats it, is ignored.
#include "base/memory.h"
#include "image/codec.h"
#include "image/exif.h"

#include <libheif/heif.h>
#include <libyuv/convert_argb.h>
#include <omp.h>
#include <string.h>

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

// libheif reads the file through these, which shows the bytes that are coded pixels.
typedef struct {
    const DecodeRequest *request;
    size_t at;
    bool met_zeros;
} Source;

static int64_t position(void *handle)
{
    return (int64_t)((Source *)handle)->at;
}

static int read_bytes(void *to, size_t count, void *handle)
{
    enum { RUN = 256 }; // HEVC never has more than two zero bytes in a row
    Source *source = handle;
    if (count > source->request->size - source->at)
        return 1;
    memcpy(to, source->request->bytes + source->at, count);
    source->met_zeros |= has_zero_run(to, count, RUN);
    source->at += count;
    return 0;
}

static enum heif_reader_grow_status check_size(int64_t size, void *handle)
{
    return (uint64_t)size <= ((Source *)handle)->request->size
               ? heif_reader_grow_status_size_reached
               : heif_reader_grow_status_size_beyond_eof;
}

static int seek(int64_t to, void *handle)
{
    if (check_size(to, handle) != heif_reader_grow_status_size_reached)
        return 1;
    ((Source *)handle)->at = (size_t)to;
    return 0;
}

static const struct heif_reader READER = {.reader_api_version = 1,
                                          .get_position = position,
                                          .read = read_bytes,
                                          .seek = seek,
                                          .wait_for_file_size = check_size};

// libheif ends the process when an allocation fails.
static bool has_memory_for(const PhotoInfo *info, Error *error)
{
    enum { COPIES = 3, FOR_THREADS = 64 << 20 };
    return COPIES * image_bytes(info->width, info->height) + FOR_THREADS <= memory_available() ||
           decode_fail_for_memory(error);
}

static void read_time_and_position(const HeifHandle *handle, PhotoInfo *info)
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
    info->position = exif.position;
}

bool decode_heic(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error)
{
    static gsize started;
    if (g_once_init_enter(&started)) {
        heif_init(NULL); // loads the codecs, and is not safe to race
        g_once_init_leave(&started, 1);
    }
    Source source = {.request = request};
    g_autoptr(HeifContext) context = heif_context_alloc();
    g_autoptr(HeifHandle) handle = NULL;
    if (!succeeded(heif_context_read_from_reader(context, &READER, &source, NULL), error) ||
        !succeeded(heif_context_get_primary_image_handle(context, &handle), error) ||
        !decode_accept_size(request, heif_image_handle_get_width(handle),
                            heif_image_handle_get_height(handle), info, error) ||
        !has_memory_for(info, error))
        return false;

    // Its threads take a tile each; 0 means none of its own.
    const int threads = omp_get_max_threads();
    heif_context_set_max_decoding_threads(context, threads > 1 ? MIN(threads, 4) : 0);
    source.met_zeros = false;
    g_autoptr(HeifImage) picture = NULL;
    const struct heif_error status =
        heif_decode_image(handle, &picture, heif_colorspace_RGB, heif_chroma_interleaved_RGB, NULL);
    if (source.met_zeros)
        return fail(error, "damaged HEIC (" ZEROED_DATA "); copy it again from the camera");
    if (!succeeded(status, error))
        return false;

    int stride = 0;
    const uint8_t *rgb = heif_image_get_plane_readonly(picture, heif_channel_interleaved, &stride);
    if (!decode_accept_size(request, heif_image_get_width(picture, heif_channel_interleaved),
                            heif_image_get_height(picture, heif_channel_interleaved), info,
                            error) ||
        !image_new(image, info->width, info->height, error))
        return false;
    RAWToARGB(rgb, stride, image->pixels, image->width * PIXEL_BYTES, image->width, image->height);
    read_time_and_position(handle, info);
    return true;
}
