// A photo as an upright JPEG, so that no browser's idea of EXIF or HEIC matters.
#include "base/files.h"
#include "db/review.h"
#include "image/encode.h"
#include "annotate/review/handlers.h"

#include <inttypes.h>

static const struct {
    const char *name;
    int long_side, quality;
} SIZES[] = {{"thumb", 400, 80}, {"screen", 2400, 90}, {"full", 12000, 92}};

// The same JPEG without its APP1 segments, which hold EXIF. NULL if it is no plain JPEG.
static GBytes *without_exif(GBytes *file)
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

static GBytes *render(GBytes *file, const PhotoInfo *info, size_t size, Error *error)
{
    const int own_side = MAX(info->width, info->height);
    // JPEG's decoder halves a picture for nothing, so the size is the first half that fits.
    int side = own_side;
    while (side > SIZES[size].long_side)
        side = (side + 1) / 2;
    GBytes *as_it_is = side == own_side && info->orientation == 1 ? without_exif(file) : NULL;
    if (as_it_is)
        return as_it_is;
    g_auto(Image) image = {0};
    return photo_decode(file, side, &image, &(PhotoInfo){0}, error)
               ? image_encode_jpeg(&image, SIZES[size].quality, NULL, error)
               : NULL;
}

ReviewAnswer answer_picture(const Call *call, const char *name)
{
    Error error;
    g_autoptr(ReviewPhoto) photo = db_review_photo(call->db, call->photo_id, false, &error);
    if (!photo)
        return answer_error(&error);
    for (size_t size = 0; photo->record.hash && size < G_N_ELEMENTS(SIZES); size++) {
        g_autofree char *own_name =
            g_strdup_printf("%" PRIx64 "-%s.jpg", photo->record.hash, SIZES[size].name);
        if (!g_str_equal(name, own_name))
            continue;
        g_autofree char *path = db_file_path(call->db, photo->record.path);
        g_autoptr(GBytes) file = file_read(path, MAX_PHOTO_BYTES, &error);
        // Whatever else has come to lie at the photo's path is not the dataset's.
        if (!file || content_hash(file) != photo->record.hash)
            break;
        GBytes *jpeg = render(file, &photo->info, size, &error);
        return jpeg ? (ReviewAnswer){HTTP_OK, "image/jpeg", jpeg, true} : answer_error(&error);
    }
    return answer_no_photo();
}
