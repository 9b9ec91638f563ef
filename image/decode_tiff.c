// TIFF by libtiff: 1 to 16 bits, grey, palette, RGB, CMYK or YCbCr, in strips or tiles. Of several
// pages the first is the photo.
#include "image/codec.h"
#include "image/exif.h"

#include <stdio.h>
#include <string.h>
#include <tiffio.h>

enum { LARGEST_STRIP_BYTES = 1 << 30 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TIFF, TIFFClose)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TIFFOpenOptions, TIFFOpenOptionsFree)

typedef struct {
    const DecodeRequest *request;
    toff_t at;
    char complaint[256]; // libtiff's first
} Source;

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t count)
{
    Source *source = handle;
    if (source->at >= source->request->size)
        return 0;
    const size_t taken = MIN((size_t)count, source->request->size - source->at);
    memcpy(to, source->request->bytes + source->at, taken);
    source->at += taken;
    return (tmsize_t)taken;
}

static toff_t size_of(thandle_t handle)
{
    return ((Source *)handle)->request->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    Source *source = handle;
    if (whence != SEEK_SET)
        offset += whence == SEEK_CUR ? source->at : size_of(handle);
    return source->at = offset;
}

static int close_nothing(thandle_t handle G_GNUC_UNUSED)
{
    return 0;
}

G_GNUC_PRINTF(4, 0)
static int on_error(TIFF *tiff G_GNUC_UNUSED, void *handle, const char *module G_GNUC_UNUSED,
                    const char *format, va_list arguments)
{
    Source *source = handle;
    if (!*source->complaint)
        g_vsnprintf(source->complaint, sizeof source->complaint, format, arguments);
    return 1;
}

// Warnings are about tags that libtiff does not know, but libjpeg also warns of lost data.
G_GNUC_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *handle, const char *module, const char *format,
                      va_list arguments)
{
    return g_strcmp0(module, "JPEGLib") ? 1 : on_error(tiff, handle, module, format, arguments);
}

static bool fail_damaged(const Source *source, Error *error)
{
    return fail(error, "damaged TIFF (%s); copy it again from its source",
                *source->complaint ? source->complaint : "its data ends early");
}

static bool is_preview(TIFF *tiff)
{
    uint32_t type = 0;
    return TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &type) && (type & FILETYPE_REDUCEDIMAGE);
}

// RAW files are TIFFs too, whose pages are previews.
static bool find_photo(TIFF *tiff, Error *error)
{
    while (is_preview(tiff))
        if (!TIFFReadDirectory(tiff))
            return fail(error, "its pages are only previews, as in a camera's RAW file, which cit "
                               "does not read; export it as JPEG");
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    if (!TIFFIsCODECConfigured(compression))
        return fail_as(error, ERROR_MACHINE,
                       "this machine's libtiff lacks its compression (number %d); save it with "
                       "LZW or as JPEG",
                       compression);
    return true;
}

// libtiff would darken the colours by the transparency, unless it is told that they are already.
static void ignore_transparency(TIFF *tiff)
{
    uint16_t count = 0, *kinds = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) || count == 0)
        return;
    g_autofree uint16_t *changed = g_memdup2(kinds, count * sizeof *kinds);
    changed[0] = EXTRASAMPLE_ASSOCALPHA;
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, count, changed);
}

// libtiff takes zeros for pixels in these codings. Deflate writes flat areas so, but in far fewer
// bytes.
static bool holds_zeroed_data(TIFF *tiff, const DecodeRequest *file)
{
    enum { SHORTEST_RUN = 256, FLAT_BYTES_PER_ZERO = 128 };
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE &&
        compression != COMPRESSION_PACKBITS)
        return false;
    const bool tiled = TIFFIsTiled(tiff);
    const uint32_t parts = tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const uint64_t plain = tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    if (compression != COMPRESSION_PACKBITS && TIFFGetStrileByteCount(tiff, 0) >= plain)
        return false; // level 0 stores black as zeros
    for (uint32_t i = 0; i < parts; i++) {
        const uint64_t start = MIN(TIFFGetStrileOffset(tiff, i), file->size);
        const uint64_t size = MIN(TIFFGetStrileByteCount(tiff, i), file->size - start);
        if (has_zero_run(file->bytes + start, size, SHORTEST_RUN + plain / FLAT_BYTES_PER_ZERO))
            return true;
    }
    return false;
}

static bool read_pixels(TIFFRGBAImage *reader, Source *source, Image *image, PhotoInfo *info,
                        Error *error)
{
    if (!decode_accept_size(source->request, reader->width, reader->height, info, error) ||
        !image_new(image, info->width, info->height, error))
        return false;
    if (reader->orientation >= 1 && reader->orientation <= 8)
        info->orientation = reader->orientation;
    reader->req_orientation = reader->orientation; // libtiff can mirror, but not turn
    uint32_t *raster = (uint32_t *)image->pixels;
    *source->complaint = '\0'; // any so far was about a tag that is not needed
    if (!TIFFRGBAImageGet(reader, raster, reader->width, reader->height) || *source->complaint)
        return fail_damaged(source, error);
    if (holds_zeroed_data(reader->tif, source->request)) {
        g_strlcpy(source->complaint, ZEROED_DATA, sizeof source->complaint);
        return fail_damaged(source, error);
    }
    for (size_t i = 0; i < (size_t)reader->width * reader->height; i++)
        raster[i] = GUINT32_TO_LE(0xff000000 | TIFFGetR(raster[i]) << 16 |
                                  TIFFGetG(raster[i]) << 8 | TIFFGetB(raster[i]));
    return true;
}

static void read_capture_time(TIFF *tiff, PhotoInfo *info)
{
    toff_t offset = 0;
    const char *stamp = "", *fraction = "";
    if (!TIFFGetField(tiff, TIFFTAG_EXIFIFD, &offset) || !TIFFReadEXIFDirectory(tiff, offset))
        return;
    TIFFGetField(tiff, EXIFTAG_DATETIMEORIGINAL, &stamp);
    TIFFGetField(tiff, EXIFTAG_SUBSECTIMEORIGINAL, &fraction);
    info->taken_ms = exif_time_ms(stamp, fraction);
}

bool decode_tiff(const DecodeRequest *request, Image *image, PhotoInfo *info, Error *error)
{
    Source source = {.request = request};
    g_autoptr(TIFFOpenOptions) options = TIFFOpenOptionsAlloc();
    if (!options)
        return decode_fail_for_memory(error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, &source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, &source);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, LARGEST_STRIP_BYTES);
    g_autoptr(TIFF) tiff = TIFFClientOpenExt("photo", "rm", &source, read_bytes, read_bytes, seek,
                                             close_nothing, size_of, NULL, NULL, options);
    if (!tiff)
        return fail_damaged(&source, error);
    if (!find_photo(tiff, error))
        return false;
    ignore_transparency(tiff);

    TIFFRGBAImage reader;
    char refusal[1024] = "";
    if (!TIFFRGBAImageOK(tiff, refusal) || !TIFFRGBAImageBegin(&reader, tiff, 1, refusal))
        return fail(error, "a kind of TIFF that cit does not read (%s); save it with 8 or 16 bits",
                    refusal);
    const bool read = read_pixels(&reader, &source, image, info, error);
    TIFFRGBAImageEnd(&reader);
    if (read)
        read_capture_time(tiff, info);
    return read;
}
