#include "model/train/augment.h"
#include "tests/model/discs.h"
#include "tests/support/sandbox.h"

#include <stdio.h>

TestSuite(augment, .init = sandbox_enter, .fini = sandbox_leave);

enum { SIDE = 128, ROWS = MOSAIC_PHOTOS * DISCS_A_PHOTO };

static bool is_disc(const Image *image, int x, int y, int class_index)
{
    const uint8_t *pixel = image->pixels + image_bytes(image->width, y) + image_bytes(x, 1);
    return pixel[class_index == 0 ? PIXEL_RED : PIXEL_BLUE] > pixel[PIXEL_GREEN] + 110;
}

// A whole disc fills pi / 4 of its box, evenly about the middle.
static void assert_box_fits(const Image *image, TruthRow truth)
{
    const CentredBox box = truth.box;
    double count = 0, x_sum = 0, y_sum = 0;
    for (int y = (int)(box.y - box.height / 2); y < box.y + box.height / 2; y++) {
        for (int x = (int)(box.x - box.width / 2); x < box.x + box.width / 2; x++) {
            const bool inside = is_disc(image, x, y, (int)truth.class_index);
            count += inside;
            x_sum += inside * (x + 0.5);
            y_sum += inside * (y + 0.5);
        }
    }
    cr_assert_float_eq(count / (box.width * box.height), M_PI / 4, 0.12);
    cr_assert_float_eq(x_sum / count, box.x, 0.7);
    cr_assert_float_eq(y_sum / count, box.y, 0.7);
}

static void check_pictures(int size, bool mosaic, size_t cache_bytes)
{
    g_auto(Discs) discs = discs_new(5, 2 * size, 3 * size / 2, 48, 1);
    PhotoCache photos = {discs.samples, discs.count, .size = size};
    Error error;
    cr_assert(photo_cache_fill(&photos, cache_bytes, INFINITY, NULL, &error));
    g_auto(Image) canvas = {0};
    cr_assert(image_new(&canvas, SIDE, SIDE, &error));
    int whole = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        TruthRow truths[ROWS];
        Picture picture = {canvas, truths, .truth_rows = ROWS};
        const Augmentation settings = {.scale = 0.3, .octaves = 0.4, .shift = 0.1};
        cr_assert(augment(&photos, 0, &settings, mosaic, &(Random){seed}, &picture, &error));
        for (const TruthRow *t = truths; t < truths + ROWS && t->kind != TRUTH_END; t++) {
            const float margin = smaller(smaller(t->box.x, SIDE - t->box.x) - t->box.width / 2,
                                         smaller(t->box.y, SIDE - t->box.y) - t->box.height / 2);
            cr_assert_geq(margin, -1e-3);
            if (margin < 1 || fabsf(t->box.width / t->box.height - 1) > 0.03F)
                continue;
            assert_box_fits(&canvas, *t);
            whole++;
        }
    }
    cr_assert_gt(whole, 10);
    photo_cache_clear(&photos);
}

Test(augment, boxes_follow_their_fruit_in_a_mosaic)
{
    check_pictures(SIDE, true, G_MAXSIZE);
}

Test(augment, boxes_follow_their_fruit_in_one_photo_that_is_not_cached)
{
    check_pictures(SIDE, false, 0);
}

Test(augment, boxes_follow_their_fruit_in_crops)
{
    check_pictures(2 * SIDE, false, G_MAXSIZE);
}

Test(augment, a_difficult_box_is_ignored_and_not_dropped)
{
    g_auto(Discs) discs = discs_new(1, SIDE, SIDE, 24, 1);
    discs.truths[2].difficult = true;
    PhotoCache photos = {discs.samples, 1, .size = SIDE};
    Error error;
    cr_assert(photo_cache_fill(&photos, 0, INFINITY, NULL, &error));
    g_autofree uint8_t *pixels = g_malloc(image_bytes(SIDE, SIDE));
    TruthRow truths[ROWS];
    Picture picture = {{SIDE, SIDE, pixels}, truths, .truth_rows = ROWS};
    cr_assert(augment(&photos, 0, &(Augmentation){0}, false, &(Random){1}, &picture, &error));
    const int kinds[] = {TRUTH_TARGET, TRUTH_TARGET, TRUTH_IGNORED, TRUTH_TARGET, TRUTH_END};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        cr_assert_eq(truths[i].kind, kinds[i]);
    photo_cache_clear(&photos);
}

Test(augment, photos_left_at_the_deadline_are_kept_when_first_wanted)
{
    g_auto(Discs) discs = discs_new(2, SIDE, SIDE, 48, 1);
    PhotoCache photos = {discs.samples, discs.count, .size = SIDE};
    Error error;
    cr_assert(photo_cache_fill(&photos, SIZE_MAX, -INFINITY, NULL, &error));
    Image spare = {0};
    const Image *first = photo_cache_get(&photos, 0, &spare, &error);
    cr_assert(first && first->width == SIDE);
    for (int i = 0; i < discs.count; i++)
        cr_assert_eq(remove(discs.samples[i].path), 0);
    cr_assert_eq(photo_cache_get(&photos, 0, &spare, &error), first);
    cr_assert_null(photo_cache_get(&photos, 1, &spare, &error));
    photo_cache_clear(&photos);
}

// With all of each photo ignored, and one disc of its four labelled.
Test(augment, blanks_regions_to_ignore_but_for_their_labelled_fruit)
{
    g_auto(Discs) discs = discs_new(1, SIDE, SIDE, 16, 1);
    discs.samples->truth_count = 1;
    discs.samples->ignored = &(Box){0, 0, SIDE, SIDE};
    discs.samples->ignored_count = 1;
    PhotoCache photos = {discs.samples, discs.count, .size = SIDE};
    Error error;
    cr_assert(photo_cache_fill(&photos, SIZE_MAX, INFINITY, NULL, &error));
    g_auto(Image) canvas = {0};
    cr_assert(image_new(&canvas, SIDE, SIDE, &error));
    for (uint64_t seed = 0; seed < 10; seed++) {
        TruthRow truths[ROWS];
        Picture picture = {canvas, truths, .truth_rows = ROWS};
        cr_assert(
            augment(&photos, 0, &(Augmentation){0}, false, &(Random){seed}, &picture, &error));
        cr_assert(truths[0].kind == TRUTH_TARGET && truths[1].kind == TRUTH_END);
        assert_box_fits(&canvas, truths[0]);
        const uint8_t *blank = image_pixel(&canvas, SIDE / 2, SIDE - 1);
        cr_assert_eq(blank[PIXEL_RED], blank[PIXEL_BLUE]);
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                if (fmaxf(fabsf((float)x - truths->box.x), fabsf((float)y - truths->box.y)) > 17)
                    cr_assert_arr_eq(image_pixel(&canvas, x, y), blank, 3);
    }
    photo_cache_clear(&photos);
}
