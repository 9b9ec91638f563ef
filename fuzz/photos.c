#include "fuzz/fuzz.h"
#include "image/decode.h"
#include "image/exif.h"

void fuzz_exif(GBytes *input)
{
    PhotoInfo info = {160, 120, .orientation = 1};
    exif_read(g_bytes_get_data(input, NULL), g_bytes_get_size(input), &info);
    g_assert(info.orientation >= 1 && info.orientation <= 8 && info.taken_ms >= 0);
}

// A photo that ingest takes must decode later too, to the same size.
void fuzz_photo(GBytes *input)
{
    enum { SIDE = 24 };
    Error error = {0};
    g_auto(Image) draft = {0}, image = {0};
    PhotoInfo ingested, later;
    if (!fuzz_succeeded(photo_decode_draft(input, SIDE, &draft, &ingested, &error), &error))
        return;
    if (!photo_decode(input, SIDE, &image, &later, &error))
        g_error("ingested, but then: %s", error.message);
    g_assert(later.width == ingested.width && later.height == ingested.height);
    g_assert(MAX(image.width, image.height) == SIDE && MIN(image.width, image.height) > 0);
}
