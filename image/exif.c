#include "image/exif.h"

#include <libexif/exif-data.h>
#include <libyuv/planar_functions.h>
#include <libyuv/rotate_argb.h>
#include <string.h>
#include <time.h>

// The entry's text, cut to fit; empty if there is no such entry.
static void entry_text(ExifContent *content, ExifTag tag, char *text, size_t size)
{
    const ExifEntry *entry = exif_content_get_entry(content, tag);
    const size_t length = entry && entry->data ? MIN(entry->size, size - 1) : 0;
    if (length)
        memcpy(text, entry->data, length);
    text[length] = '\0';
}

int64_t exif_time_ms(const char *stamp, const char *fraction)
{
    struct tm fields = {0};
    if (!strptime(stamp, "%Y:%m:%d %H:%M:%S", &fields) || fields.tm_year < 70)
        return 0;
    char seconds[16];
    g_snprintf(seconds, sizeof seconds, "0.%.*s", (int)strspn(fraction, "0123456789"), fraction);
    return timegm(&fields) * 1000 + (int64_t)(g_ascii_strtod(seconds, NULL) * 1000 + 0.5);
}

static int64_t capture_time(ExifContent *content)
{
    char stamp[32], fraction[16];
    entry_text(content, EXIF_TAG_DATE_TIME_ORIGINAL, stamp, sizeof stamp);
    entry_text(content, EXIF_TAG_SUB_SEC_TIME_ORIGINAL, fraction, sizeof fraction);
    return exif_time_ms(stamp, fraction);
}

// From degrees, minutes and seconds, and the letter of the hemisphere. NaN if either is missing.
static double gps_degrees(ExifData *exif, ExifTag tag, ExifTag hemisphere_tag)
{
    const size_t part_size = exif_format_get_size(EXIF_FORMAT_RATIONAL);
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_GPS], tag);
    char hemisphere[2];
    entry_text(exif->ifd[EXIF_IFD_GPS], hemisphere_tag, hemisphere, sizeof hemisphere);
    if (!entry || !entry->data || exif_format_get_size(entry->format) != part_size ||
        entry->size < 3 * part_size || !*hemisphere)
        return NAN;
    double degrees = 0;
    for (int part = 2; part >= 0; part--) {
        const ExifRational value =
            exif_get_rational(entry->data + part * part_size, exif_data_get_byte_order(exif));
        degrees =
            degrees / 60 + (value.numerator ? (double)value.numerator / value.denominator : 0);
    }
    return strchr("SW", g_ascii_toupper(*hemisphere)) ? -degrees : degrees;
}

void exif_read(const uint8_t *tiff, size_t size, PhotoInfo *info)
{
    static const uint8_t header[] = {'E', 'x', 'i', 'f', 0, 0};
    g_autoptr(GByteArray) block = g_byte_array_new();
    if (size < sizeof header || memcmp(tiff, header, sizeof header) != 0)
        g_byte_array_append(block, header, sizeof header);
    g_byte_array_append(block, tiff, MIN(size, G_MAXUINT16));

    ExifData *exif = exif_data_new();
    if (!exif)
        return;
    exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION); // it would invent entries
    exif_data_load_data(exif, block->data, block->len);
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (entry && entry->data && entry->size >= 2) {
        const ExifByteOrder order = exif_data_get_byte_order(exif);
        const bool wide = entry->format == EXIF_FORMAT_LONG && entry->size >= 4;
        const ExifLong value =
            wide ? exif_get_long(entry->data, order) : exif_get_short(entry->data, order);
        if (value >= 1 && value <= 8)
            info->orientation = (int)value;
    }
    info->taken_ms = capture_time(exif->ifd[EXIF_IFD_EXIF]);
    info->position =
        position_at(gps_degrees(exif, EXIF_TAG_GPS_LATITUDE, EXIF_TAG_GPS_LATITUDE_REF),
                    gps_degrees(exif, EXIF_TAG_GPS_LONGITUDE, EXIF_TAG_GPS_LONGITUDE_REF));
    exif_data_unref(exif);
}

// Every orientation is an optional flip from top to bottom, then quarter turns clockwise.
static const struct {
    bool flip;
    int quarter_turns;
} TURNS[] = {[1] = {false, 0}, [2] = {true, 2},  [3] = {false, 2}, [4] = {true, 0},
             [5] = {true, 1},  [6] = {false, 1}, [7] = {true, 3},  [8] = {false, 3}};

bool orientation_turn_image(Image *image, int orientation, Error *error)
{
    if (orientation == 1)
        return true;
    const bool swap = orientation_swaps_sides(orientation);
    Image upright;
    if (!image_new(&upright, swap ? image->height : image->width,
                   swap ? image->width : image->height, error))
        return false;
    // libyuv reads the rows from the bottom when the height is negative.
    ARGBRotate(image->pixels, image->width * PIXEL_BYTES, upright.pixels,
               upright.width * PIXEL_BYTES, image->width,
               TURNS[orientation].flip ? -image->height : image->height,
               (enum RotationMode)(90 * TURNS[orientation].quarter_turns));
    image_clear(image);
    *image = upright;
    return true;
}

Box orientation_turn_box(Box box, const PhotoInfo *info)
{
    const bool swap = orientation_swaps_sides(info->orientation);
    double width = swap ? info->height : info->width, height = swap ? info->width : info->height;
    if (TURNS[info->orientation].flip)
        box = (Box){box.xmin, height - box.ymax, box.xmax, height - box.ymin};
    for (int turn = 0; turn < TURNS[info->orientation].quarter_turns; turn++) {
        box = (Box){height - box.ymax, box.xmin, height - box.ymin, box.xmax};
        const double old_width = width;
        width = height;
        height = old_width;
    }
    return box;
}

GBytes *jpeg_without_exif(GBytes *file)
{
    enum { APP1 = 0xe1, START_OF_SCAN = 0xda };
    size_t size = 0, at = 2;
    const uint8_t *bytes = g_bytes_get_data(file, &size);
    if (size < 2 || memcmp(bytes, "\xff\xd8", 2) != 0)
        return NULL;
    g_autoptr(GByteArray) copy = g_byte_array_append(g_byte_array_sized_new(size), bytes, 2);
    while (at + 4 <= size && bytes[at] == 0xff && bytes[at + 1] != 0xff) {
        const bool last = bytes[at + 1] == START_OF_SCAN;
        const size_t length = last ? size - at : 2 + (size_t)(bytes[at + 2] << 8 | bytes[at + 3]);
        if (bytes[at + 1] != APP1)
            g_byte_array_append(copy, bytes + at, MIN(length, size - at));
        if (last)
            return g_byte_array_free_to_bytes(g_steal_pointer(&copy));
        at += length;
    }
    return NULL;
}
