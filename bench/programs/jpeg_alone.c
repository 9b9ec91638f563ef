// Has libjpeg-turbo decode a folder's JPEGs in grey on all cores, and does nothing else: no ingest
// that decodes them can be faster. At a shrink of 8 only each block's mean is kept.
#include "base/files.h"
#include "ingest/scan.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

enum { ROWS_AT_ONCE = 16 };

static void decode(const char *path, unsigned shrink)
{
    Error error;
    g_autoptr(GBytes) file = file_read(path, MAX_PHOTO_BYTES, &error);
    if (!file)
        g_error("%s", error.message);
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = JCS_GRAYSCALE;
    jpeg.scale_num = 1;
    jpeg.scale_denom = shrink;
    jpeg_start_decompress(&jpeg);
    JSAMPARRAY rows =
        jpeg.mem->alloc_sarray((j_common_ptr)&jpeg, JPOOL_IMAGE, jpeg.output_width, ROWS_AT_ONCE);
    while (jpeg.output_scanline < jpeg.output_height)
        jpeg_read_scanlines(&jpeg, rows, ROWS_AT_ONCE);
    jpeg_destroy_decompress(&jpeg);
}

int main(int argc, char **argv)
{
    const unsigned shrink = argc == 3 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    if (!shrink) {
        fputs("Usage: jpeg_alone FOLDER SHRINK\n", stderr);
        return 2;
    }
    Error error;
    g_autoptr(GPtrArray) paths = scan_photos((const char *const *)argv + 1, 1, NULL, &error);
    if (!paths)
        g_error("%s", error.message);
#pragma omp parallel for schedule(dynamic)
    for (guint i = 0; i < paths->len; i++)
        decode(paths->pdata[i], shrink);
    return 0;
}
