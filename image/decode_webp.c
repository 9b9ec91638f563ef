// WebP by libwebp, lossy or lossless.
#include "image/codec.h"
#include "image/exif.h"

#include <webp/decode.h>
#include <webp/demux.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebPDemuxer, WebPDemuxDelete)

static bool fail_damaged(const char *cause, Error *error)
{
    return fail(error, "damaged WebP (%s); copy it again from its source", cause);
}

// libwebp takes zeros for pixels. Flat areas are coded so, but in under two bytes a macroblock.
static bool holds_zeroed_data(const WebPDemuxer *file)
{
    enum { MACROBLOCK_PIXELS = 256, SHORTEST_RUN = 256 };
    WebPIterator frame;
    if (!WebPDemuxGetFrame(file, 1, &frame))
        return false;
    const size_t run = SHORTEST_RUN + 2 * (size_t)frame.width * frame.height / MACROBLOCK_PIXELS;
    const bool zeroed = has_zero_run(frame.fragment.bytes, frame.fragment.size, run);
    WebPDemuxReleaseIterator(&frame);
    return zeroed;
}

static void read_exif(const WebPDemuxer *file, PhotoInfo *info)
{
    WebPChunkIterator exif;
    if (WebPDemuxGetChunk(file, "EXIF", 1, &exif))
        exif_read(exif.chunk.bytes, exif.chunk.size, info);
    WebPDemuxReleaseChunkIterator(&exif);
}

bool decode_webp(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error)
{
    g_autoptr(WebPDemuxer) file = WebPDemux(&(WebPData){request->bytes, request->size});
    WebPBitstreamFeatures header;
    if (!file || WebPGetFeatures(request->bytes, request->size, &header) != VP8_STATUS_OK)
        return fail_damaged("it is cut short, or its header is wrong", error);
    if (header.has_animation)
        return fail(error, "an animation, not a photo; save its frames as JPEG");
    // Lossless coding may spend a zero bit on each pixel of a pattern.
    const bool lossy = header.format == 1 && !header.has_alpha;
    if (lossy && holds_zeroed_data(file))
        return fail_damaged(ZEROED_DATA, error);
    if (!decode_accept_size(request, header.width, header.height, info, error) ||
        !image_new(image, info->width, info->height, error))
        return false;
    const size_t size = image_bytes(image->width, image->height);
    if (!WebPDecodeBGRAInto(request->bytes, request->size, image->pixels, size,
                            image->width * PIXEL_BYTES))
        return fail_damaged("its pixels cannot be decoded", error);
    for (size_t alpha = 3; header.has_alpha && alpha < size; alpha += PIXEL_BYTES)
        image->pixels[alpha] = 255;
    read_exif(file, info);
    return true;
}
