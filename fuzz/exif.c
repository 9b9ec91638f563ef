#include "image/exif.h"
#include "fuzz/fuzz.h"

void fuzz_exif(GBytes *input)
{
    PhotoInfo info = {160, 120, .orientation = 1};
    exif_read(g_bytes_get_data(input, NULL), g_bytes_get_size(input), &info);
    g_assert(info.orientation >= 1 && info.orientation <= 8 && info.taken_ms >= 0);
}
