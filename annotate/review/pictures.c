// A photo as an upright JPEG, so that no browser's idea of EXIF or HEIC matters.
#include "annotate/review/handlers.h"
#include "base/files.h"
#include "db/review.h"
#include "image/encode.h"
#include "image/exif.h"

#include <inttypes.h>

static const struct {
    const char *name;
    int long_side, quality;
} SIZES[] = {{"thumb", 400, 80}, {"screen", 2400, 90}, {"full", 12000, 92}};

static GBytes *render(GBytes *file, const PhotoInfo *info, size_t size, Error *error)
{
    const int own_side = MAX(info->width, info->height);
    // JPEG's decoder halves a picture for nothing, so the size is the first half that fits.
    int side = own_side;
    while (side > SIZES[size].long_side)
        side = (side + 1) / 2;
    GBytes *as_it_is = side == own_side && info->orientation == 1 ? jpeg_without_exif(file) : NULL;
    if (as_it_is)
        return as_it_is;
    g_auto(Image) image = {0};
    return photo_decode(file, side, &image, &(PhotoInfo){0}, error)
               ? image_encode_jpeg(&image, SIZES[size].quality, NULL, error)
               : NULL;
}

ReviewAnswer answer_picture(const Exchange *call, const char *name)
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
