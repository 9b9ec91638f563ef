// The fast draft against libjpeg, over the layouts that cameras use and over damaged files.
#include "base/random.h"
#include "image/decode.h"
#include "tests/support/sandbox.h"

#include <stdio.h>

#include <jpeglib.h>

enum { WIDTH = 203, HEIGHT = 117 };

typedef struct {
    int across, down; // luma's sampling; 0 for a grey picture
    int quality;
    unsigned restart_interval;
    bool optimise;
} Layout;

static const Layout LAYOUTS[] = {{2, 2, 85, 0, false}, {2, 1, 100, 0, false}, {1, 1, 95, 7, true},
                                 {1, 2, 30, 1, true},  {4, 1, 75, 3, false},  {0, 0, 90, 0, true}};

// Smooth waves; on the left a chequer fills each block to its last coefficient.
static GBytes *encode(Layout layout, bool progressive)
{
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_YCbCr;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, layout.quality, TRUE);
    if (layout.across) {
        jpeg.comp_info[0].h_samp_factor = layout.across;
        jpeg.comp_info[0].v_samp_factor = layout.down;
    } else {
        jpeg_set_colorspace(&jpeg, JCS_GRAYSCALE);
    }
    jpeg.restart_interval = layout.restart_interval;
    jpeg.optimize_coding = layout.optimise;
    if (progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    Random random = {1};
    for (int y = 0; y < HEIGHT; y++) {
        JSAMPLE row[WIDTH][3];
        for (int x = 0; x < WIDTH; x++) {
            const double chequer = x < WIDTH / 2 ? (x + y) % 2 * 40 - 20 : 0;
            row[x][0] = (JSAMPLE)(128 + 90 * sin(x * 0.11 + y * 0.05) * cos(y * 0.13) + chequer);
            row[x][1] = (JSAMPLE)random_below(&random, 256);
            row[x][2] = (JSAMPLE)(x + y);
        }
        jpeg_write_scanlines(&jpeg, (JSAMPROW[]){row[0]}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return g_bytes_new_take(bytes, size);
}

// The largest difference between the drafts of a file and of its progressive twin, libjpeg's own.
static int worst_difference(Layout layout, int shrink)
{
    g_autoptr(GBytes) plain = encode(layout, false), twin = encode(layout, true);
    g_auto(Image) ours = {0}, theirs = {0};
    PhotoInfo info;
    Error error;
    cr_assert(photo_decode_draft(plain, WIDTH / shrink, &ours, &info, &error));
    cr_assert(photo_decode_draft(twin, WIDTH / shrink, &theirs, &info, &error));
    cr_assert(ours.width == WIDTH / shrink + 1 && ours.height == theirs.height);
    int worst = 0;
    for (size_t i = 0; i < image_bytes(ours.width, ours.height); i++)
        worst = MAX(worst, abs(ours.pixels[i] - theirs.pixels[i]));
    return worst;
}

Test(skim, agrees_with_libjpeg_in_every_layout)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LAYOUTS); i++) {
        cr_assert_leq(worst_difference(LAYOUTS[i], 8), 1, "layout %zu", i);
        // The finer coefficients are left out, so no difference at all would mean that libjpeg ran.
        const int worst = worst_difference(LAYOUTS[i], 4);
        cr_assert(worst > 0 && worst <= 12, "layout %zu: %d", i, worst);
    }
}

Test(skim, passes_no_damaged_file_that_a_full_decoding_refuses)
{
    Random random = {2};
    int refused = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(LAYOUTS); i++) {
        g_autoptr(GBytes) whole = encode(LAYOUTS[i], false);
        const int size = (int)g_bytes_get_size(whole);
        for (int trial = 0; trial < 150; trial++) {
            uint8_t *bytes = g_memdup2(g_bytes_get_data(whole, NULL), (gsize)size);
            bytes[170 + random_below(&random, trial % 2 ? 500 : size - 170)] =
                (uint8_t)random_next(&random);
            g_autoptr(GBytes) damaged = g_bytes_new_take(
                bytes, (gsize)(trial % 10 ? size : random_below(&random, size) + 1));
            g_auto(Image) draft = {0}, full = {0};
            PhotoInfo info;
            Error error;
            const bool passed = photo_decode_draft(damaged, WIDTH / 4, &draft, &info, &error);
            cr_assert_eq(passed, photo_decode(damaged, 0, &full, &info, &error),
                         "layout %zu, trial %d", i, trial);
            refused += !passed;
        }
    }
    cr_assert_gt(refused, 100);
}
