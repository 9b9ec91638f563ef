// The files in pictures/ show, once upright, 96 x 64 pixels in four quarters: red and green above,
// blue and yellow below. Those named noise and flat show that instead. They were written by Pillow,
// libheif and ImageMagick.
#include "base/files.h"
#include "image/exif.h"
#include "tests/support/sandbox.h"

#include <sys/resource.h>

TestSuite(decode, .init = sandbox_enter, .fini = sandbox_leave);

static GBytes *picture(const char *name)
{
    g_autofree char *path = g_strconcat("tests/image/pictures/", name, NULL);
    Error error;
    GBytes *bytes = file_read(source_path(path), MAX_PHOTO_BYTES, &error);
    cr_assert(bytes, "%s", error.message);
    return bytes;
}

static PhotoInfo assert_quarters(GBytes *file, const char *name, int long_side)
{
    static const int colours[4][3] = {{220, 30, 30}, {30, 200, 30}, {30, 30, 220}, {230, 230, 40}};
    g_auto(Image) image = {0};
    PhotoInfo info;
    Error error;
    cr_assert(photo_decode(file, long_side, &image, &info, &error), "%s: %s", name, error.message);
    cr_assert(info.width == 96 && info.height == 64, "%s: %d x %d", name, info.width, info.height);
    cr_assert(image.width == (long_side ? long_side : 96) && image.height == image.width * 2 / 3);
    for (int quarter = 0; quarter < 4; quarter++) {
        const int x = image.width * (1 + quarter % 2 * 2) / 4,
                  y = image.height * (1 + quarter / 2 * 2) / 4;
        const uint8_t *pixel = image.pixels + (y * image.width + x) * PIXEL_BYTES;
        const int seen[] = {pixel[PIXEL_RED], pixel[PIXEL_GREEN], pixel[PIXEL_BLUE]};
        for (int i = 0; i < 3; i++)
            cr_assert(abs(seen[i] - colours[quarter][i]) < 12, "%s, quarter %d", name, quarter);
    }
    return info;
}

Test(decode, the_header_of_each_format_gives_its_shape)
{
    const char *const names[] = {"orientation-6.jpg", "alpha.png",   "turned.heic",
                                 "turned.tif",        "turned.webp", "palette.bmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_strconcat("tests/image/pictures/", names[i], NULL);
        const Image shape = photo_stored_shape(source_path(path));
        cr_assert(MAX(shape.width, shape.height) == 96 && MIN(shape.width, shape.height) == 64,
                  "%s", names[i]);
    }
    write_text("broken.jpg", "no photo");
    cr_assert_eq(photo_stored_shape("broken.jpg").width + photo_stored_shape("absent").width, 0);
}

Test(decode, all_eight_orientations_stand_upright_at_any_size)
{
    for (int orientation = 1; orientation <= 8; orientation++) {
        g_autofree char *name = g_strdup_printf("orientation-%d.jpg", orientation);
        g_autoptr(GBytes) file = picture(name);
        const int sides[] = {0, 12, 24, 30, 150};
        for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
            cr_assert_eq(assert_quarters(file, name, sides[i]).orientation, orientation);
    }
}

Test(decode, every_kind_of_file_gives_the_same_picture)
{
    const char *names[] = {"cmyk.jpg",    "progressive.jpg",  "two-views.mpo",
                           "palette.png", "alpha.png",        "interlaced-16-bit.png",
                           "turned.png",  "turned.heic",      "turned-after-pixels.png",
                           "turned.tif",  "turned.webp",      "alpha.tif",
                           "jpeg.tif",    "tiled-16-bit.tif", "alpha-lossless.webp",
                           "palette.bmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GBytes) file = picture(names[i]);
        const PhotoInfo info = assert_quarters(file, names[i], 0);
        // 2024-10-05 14:30:07.25
        cr_assert_eq(info.taken_ms, g_str_has_prefix(names[i], "turned") ? 1728138607250 : 0, "%s",
                     names[i]);
    }
}

Test(decode, a_file_cut_short_anywhere_is_refused)
{
    const char *names[] = {"orientation-6.jpg",  "progressive.jpg", "palette.png",
                           "turned.heic",        "turned.webp",     "palette.bmp",
                           "alpha-lossless.webp"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GBytes) file = picture(names[i]);
        for (size_t size = 0; size + 24 < g_bytes_get_size(file); size += 7) {
            g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(file, NULL), size);
            Image image;
            PhotoInfo info;
            Error error;
            cr_assert_not(photo_decode_draft(cut, 16, &image, &info, &error), "%s at %zu", names[i],
                          size);
            cr_assert_null(image.pixels);
        }
    }
}

Test(decode, a_jpeg_that_lacks_only_its_end_marker_is_whole)
{
    g_autoptr(GBytes) file = picture("orientation-1.jpg");
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(file, 0, g_bytes_get_size(file) - 2);
    assert_quarters(cut, "without its end", 0);
}

// Why the bytes are refused, or "".
static const char *refusal(const void *bytes, size_t size)
{
    static Error error;
    g_autoptr(GBytes) file = g_bytes_new(bytes, size);
    g_auto(Image) image = {0};
    return photo_decode_draft(file, 16, &image, &(PhotoInfo){0}, &error) ? "" : error.message;
}

static GByteArray *editable(const char *name)
{
    return g_bytes_unref_to_array(picture(name));
}

Test(decode, zeros_in_place_of_data_are_damage)
{
    const char *names[] = {"noise.jpg", "noise-progressive.jpg", "flat-optimised.jpg", "noise.webp",
                           "noise.heic"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GByteArray) file = editable(names[i]);
        cr_assert_str_eq(refusal(file->data, file->len), "", "%s", names[i]);
        const guint start = file->len / 2;
        memset(file->data + start, 0, 512); // one sector
        cr_assert(strstr(refusal(file->data, file->len), "damaged"), "%s", names[i]);
        memset(file->data + start, 0, file->len - start);
        cr_assert(strstr(refusal(file->data, file->len), "damaged"), "%s", names[i]);
    }
}

Test(decode, zeros_that_code_a_flat_area_or_pad_the_file_are_no_damage)
{
    const char *names[] = {"noise.jpg", "flat-optimised.jpg"};
    static const uint8_t zeros[4096];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GByteArray) file = editable(names[i]);
        g_byte_array_append(g_byte_array_set_size(file, file->len - 2), zeros, 40);
        g_byte_array_append(file, (const uint8_t *)"\xff\xd9", 2);
        g_byte_array_append(file, zeros, sizeof zeros);
        cr_assert_str_eq(refusal(file->data, file->len), "", "%s", names[i]);
    }
}

Test(decode, what_is_no_photo_is_refused_with_the_cause)
{
    const char *cases[][2] = {{"animation.webp", "an animation"}, {"preview.tif", "RAW file"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GByteArray) file = editable(cases[i][0]);
        assert_contains(refusal(file->data, file->len), cases[i][1]);
    }
}

Test(decode, a_tiff_is_refused_for_lost_pixels_or_too_many)
{
    g_autoptr(GByteArray) file = editable("turned.tif");
    memset(file->data + 40, 0, 40);
    assert_contains(refusal(file->data, file->len), "damaged TIFF");
    // The entries of the width and the height.
    uint8_t *sides = memmem(file->data, file->len, "\0\1\3\0\1\0\0\0", 8);
    sides[9] = sides[21] = 0x70;
    assert_contains(refusal(file->data, file->len), "28736 x 28768 pixels is over the limit");
}

Test(decode, zeros_in_a_deflated_tiff_are_damage_unless_it_is_flat)
{
    g_autoptr(GByteArray) file = editable("noise-deflate.tif");
    memset(file->data + 1024, 0, 1024);
    assert_contains(refusal(file->data, file->len), "damaged TIFF");
    g_autoptr(GBytes) flat = picture("flat-deflate.tif");
    g_auto(Image) image = {0};
    cr_assert(photo_decode(flat, 0, &image, &(PhotoInfo){0}, &(Error){0}));
}

Test(decode, a_bmp_may_run_from_the_top_but_not_be_too_large)
{
    enum { WIDTH_AT = 18, HEIGHT_AT = 22 };
    g_autoptr(GByteArray) bytes = editable("palette.bmp");
    memcpy(bytes->data + HEIGHT_AT, &(int32_t){GINT32_TO_LE(-64)}, 4);
    g_autoptr(GBytes) file = g_bytes_new(bytes->data, bytes->len);
    g_auto(Image) image = {0};
    cr_assert(photo_decode(file, 0, &image, &(PhotoInfo){0}, &(Error){0}));
    cr_assert(image.height == 64 && image.pixels[PIXEL_BLUE] == 220);
    memcpy(bytes->data + WIDTH_AT, &(int32_t){GINT32_TO_LE(5000000)}, 4);
    assert_contains(refusal(bytes->data, bytes->len), "over the limit");
}

Test(decode, sixteen_bits_of_grey_give_their_upper_eight)
{
    g_autoptr(GBytes) file = picture("grey-16-bit.tif");
    g_auto(Image) image = {0};
    cr_assert(photo_decode(file, 0, &image, &(PhotoInfo){0}, &(Error){0}));
    cr_assert_arr_eq(image_pixel(&image, 0, 0), ((uint8_t[]){87, 87, 87}), 3);
    cr_assert_arr_eq(image_pixel(&image, 95, 63), ((uint8_t[]){208, 208, 208}), 3);
}

Test(decode, a_panorama_too_long_for_libyuv_is_scaled_whole)
{
    g_auto(Image) row = {70000, 4, g_malloc(image_bytes(70000, 4))};
    g_auto(Image) scaled = {35000, 2, g_malloc0(image_bytes(35000, 2))};
    for (int y = 0; y < row.height; y++)
        for (int x = 0; x < row.width; x++)
            memset(image_pixel(&row, x, y), 50 + x / 500, PIXEL_BYTES);
    image_scale(&row, &scaled);
    for (int x = 0; x < scaled.width; x++)
        cr_assert(abs(*image_pixel(&scaled, x, 1) - (50 + x / 250)) <= 2, "at %d", x);
}

Test(decode, too_many_pixels_are_refused_from_the_header)
{
    g_autoptr(GByteArray) bytes = editable("orientation-1.jpg");
    uint8_t *frame = memmem(bytes->data, bytes->len, "\xff\xc0\x00\x11", 4);
    memset(frame + 5, 0x70, 4);
    g_autoptr(GBytes) huge = g_bytes_new(bytes->data, bytes->len);
    Image image;
    PhotoInfo info;
    Error error;
    cr_assert_not(photo_decode(huge, 0, &image, &info, &error));
    assert_contains(error.message, "28784 x 28784 pixels is over the limit");
}

Test(decode, a_png_gets_no_memory_for_what_it_only_claims_to_hold)
{
    // A whole header, and a text of 2 GB.
    static const char bytes[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x40\0\0\0\x60\x08\x02\0\0\0"
                                "\x22\xa7\xe3\xbf\x7f\0\0\0tEXt";
    g_autoptr(GBytes) file = g_bytes_new_static(bytes, sizeof bytes);
    g_auto(Image) image = {0};
    Error error;
    cr_assert_not(photo_decode(file, 0, &image, &(PhotoInfo){0}, &error));
    assert_contains(error.message, "ends early");
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    cr_assert_lt(usage.ru_maxrss, 1 << 20); // kilobytes
}

Test(decode, a_box_turns_as_its_pixels_do)
{
    for (int orientation = 1; orientation <= 8; orientation++) {
        g_auto(Image) image = {7, 5, g_malloc0(image_bytes(7, 5))};
        image.pixels[(1 * 7 + 2) * PIXEL_BYTES] = 255;
        Error error;
        cr_assert(orientation_turn_image(&image, orientation, &error));
        const Box box = orientation_turn_box(
            (Box){2, 1, 3, 2}, &(PhotoInfo){image.width, image.height, .orientation = orientation});
        cr_assert_eq(box_area(box), 1);
        cr_assert_eq(image.pixels[((int)box.ymin * image.width + (int)box.xmin) * PIXEL_BYTES],
                     255);
    }
}
