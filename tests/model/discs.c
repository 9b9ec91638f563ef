#include "tests/model/discs.h"

#include "base/files.h"
#include "base/random.h"
#include "image/decode.h"
#include "image/encode.h"

#include <criterion/criterion.h>

const char *const disc_classes[] = {"red", "blue", NULL};

static void paint(Image *image, const Truth *disc)
{
    const double radius = box_width(disc->box) / 2;
    const int colour = disc->class_index == 0 ? PIXEL_RED : PIXEL_BLUE;
    for (int y = (int)disc->box.ymin; y < disc->box.ymax; y++)
        for (int x = (int)disc->box.xmin; x < disc->box.xmax; x++)
            if (hypot(x + 0.5 - disc->box.xmin - radius, y + 0.5 - disc->box.ymin - radius) <
                radius)
                image->pixels[image_bytes(image->width, y) + image_bytes(x, 1) + colour] = 240;
}

Discs discs_new(int count, int width, int height, int side, uint64_t seed)
{
    Discs discs = {g_new(Sample, count), g_new(Truth, count * DISCS_A_PHOTO),
                   g_ptr_array_new_with_free_func(g_free), count};
    Random random = {seed};
    Error error;
    for (int i = 0; i < count; i++) {
        g_auto(Image) image = {0};
        cr_assert(image_new(&image, width, height, &error));
        memset(image.pixels, 20, image_bytes(width, height));
        Truth *truths = discs.truths + i * DISCS_A_PHOTO;
        for (int quarter = 0; quarter < DISCS_A_PHOTO; quarter++) {
            const int x = quarter % 2 * width / 2 + random_below(&random, width / 2 - side);
            const int y = quarter / 2 * height / 2 + random_below(&random, height / 2 - side);
            truths[quarter] = (Truth){{x, y, x + side, y + side}, random_below(&random, 2), false};
            paint(&image, &truths[quarter]);
        }
        char *path = g_strdup_printf("discs-%d-%d.jpg", (int)seed, i);
        g_ptr_array_add(discs.paths, path);
        g_autoptr(GBytes) file = image_encode_jpeg(&image, 95, NULL, &error);
        cr_assert(file_write(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), &error));
        discs.samples[i] =
            (Sample){path, width, height, content_hash(file), truths, .truth_count = DISCS_A_PHOTO};
    }
    return discs;
}

void discs_clear(Discs *discs)
{
    g_free(discs->samples);
    g_free(discs->truths);
    g_ptr_array_unref(discs->paths);
}
