// Every file in pictures/ shows, once upright, 96 x 64 pixels in four quarters: red and green
// above, blue and yellow below. They were written by Pillow, pillow-heif and ImageMagick.
// The grey one has no colours, and those that cit refuses are named for the cause.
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

Test(decode, too_many_pixels_are_refused_from_the_header)
{
    g_autoptr(GByteArray) bytes = g_bytes_unref_to_array(picture("orientation-1.jpg"));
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
            (Box){2, 1, 3, 2}, &(PhotoInfo){image.width, image.height, orientation, 0});
        cr_assert_eq(box_area(box), 1);
        cr_assert_eq(image.pixels[((int)box.ymin * image.width + (int)box.xmin) * PIXEL_BYTES],
                     255);
    }
}
