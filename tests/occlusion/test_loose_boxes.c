// The estimates are of the fruit, however its box was drawn.
#include "image/scene.h"
#include "model/leaves/shipped.h"
#include "occlusion/extent.h"

#include <criterion/criterion.h>

enum { SCENES = 60, SIDE = 320 };

typedef enum { WHOLE_FRUIT, VISIBLE_PART, LOOSE } BoxStyle;

static Box visible_part(Box whole, const Image *map, int index)
{
    Box seen = {SIDE, SIDE, 0, 0};
    for (int y = (int)whole.ymin; y < whole.ymax; y++) {
        for (int x = (int)whole.xmin; x < whole.xmax; x++) {
            const uint8_t *pixel = image_pixel(map, x, y);
            if (!pixel[SCENE_FOLIAGE] && pixel[SCENE_NEAREST_FRUIT] == index + 1)
                seen = (Box){fmin(seen.xmin, x), fmin(seen.ymin, y), fmax(seen.xmax, x + 1),
                             fmax(seen.ymax, y + 1)};
        }
    }
    return box_width(seen) > 0 ? seen : whole;
}

static Box loosened(Box box, Random *random)
{
    const double across = 0.6 * box_width(box), down = 0.6 * box_height(box);
    const double left = random_uniform(random, 0.2, 0.8), up = random_uniform(random, 0.2, 0.8);
    return box_clip((Box){box.xmin - left * across, box.ymin - up * down,
                          box.xmax + (1 - left) * across, box.ymax + (1 - up) * down},
                    (Box){0, 0, SIDE, SIDE});
}

typedef struct {
    double bias, error;                   // of occlusion, over fruit that are at least 10% hidden
    double plain;                         // the mean estimate of fruit that nothing hides
    double overlapped, overlapped_as_box; // the fractions of lone fruit that are taken to be
} Figures;

static Figures figures_of(BoxStyle style)
{
    Error error;
    g_autofree float *values = shipped_leaf_values(&error);
    g_autofree ChannelRange *ranges = shipped_leaf_ranges(&error);
    g_autoptr(LeafEstimator) estimator = leaf_estimator_new_int8(values, ranges, &error);
    cr_assert(estimator, "%s", error.message);
    Figures sums = {0};
    int hidden = 0, plain = 0, lone = 0;
    for (int number = 0; number < SCENES; number++) {
        Random random = random_stream(18, number);
        Scene scene;
        g_auto(Image) map = {0};
        cr_assert(
            scene_render_mapped(&scene, &map, SIDE, SIDE, number % SCENE_BARE, &random, &error));
        FruitOutline outlines[SCENE_MAX_FRUIT];
        BoxedFruit boxed[SCENE_MAX_FRUIT];
        Box tight[SCENE_MAX_FRUIT], drawn[SCENE_MAX_FRUIT];
        double truth[SCENE_MAX_FRUIT], of_boxes[SCENE_MAX_FRUIT], of_extents[SCENE_MAX_FRUIT];
        for (int i = 0; i < scene.fruit_count; i++) {
            tight[i] = scene.fruit[i].box;
            drawn[i] = boxed[i].box = style == LOOSE          ? loosened(tight[i], &random)
                                      : style == VISIBLE_PART ? visible_part(tight[i], &map, i)
                                                              : tight[i];
            cr_assert(leaf_outline(estimator, &scene.image, drawn[i], &outlines[i], &error));
        }
        extents_choose(boxed, outlines, scene.fruit_count);
        overlap_fractions(tight, scene.fruit_count, truth);
        overlap_fractions(drawn, scene.fruit_count, of_boxes);
        overlap_of_extents(boxed, scene.fruit_count, of_extents);
        for (int i = 0; i < scene.fruit_count; i++) {
            const double real = scene.fruit[i].behind_foliage, miss = outlines[i].foliage - real;
            hidden += real >= 0.1;
            sums.bias += real >= 0.1 ? miss : 0;
            sums.error += real >= 0.1 ? fabs(miss) : 0;
            plain += real == 0;
            sums.plain += real == 0 ? miss : 0;
            lone += truth[i] == 0;
            sums.overlapped += truth[i] == 0 && of_extents[i] >= 0.1;
            sums.overlapped_as_box += truth[i] == 0 && of_boxes[i] >= 0.1;
        }
        image_clear(&scene.image);
    }
    const Figures figures = {sums.bias / hidden, sums.error / hidden, sums.plain / plain,
                             sums.overlapped / lone, sums.overlapped_as_box / lone};
    cr_log_info("%d hidden: bias %.3f, error %.3f; %d plain: %.3f; %d lone: %.3f, as boxes %.3f",
                hidden, figures.bias, figures.error, plain, figures.plain, lone, figures.overlapped,
                figures.overlapped_as_box);
    return figures;
}

Test(loose_boxes, the_visible_part_and_the_whole_fruit_give_the_same_occlusion)
{
    const Figures whole = figures_of(WHOLE_FRUIT), visible = figures_of(VISIBLE_PART);
    cr_assert_float_eq(visible.bias, whole.bias, 0.03);
    cr_assert_lt(visible.error, 0.07);
    cr_assert_eq(whole.overlapped, 0);
}

Test(loose_boxes, a_loose_box_neither_hides_a_fruit_nor_makes_it_touch_its_neighbour)
{
    const Figures figures = figures_of(LOOSE);
    cr_assert_lt(fabs(figures.bias), 0.04);
    cr_assert_lt(figures.plain, 0.03);
    cr_assert_gt(figures.overlapped_as_box, 0.1);
    cr_assert_lt(figures.overlapped, 0.03);
}

static FruitOutline outlined(Box box, Box whole)
{
    return (FruitOutline){.whole = whole, .looseness = sqrt(box_area(box) / box_area(whole))};
}

Test(loose_boxes, a_box_that_got_its_neighbours_outline_is_shrunk_instead)
{
    const Box fruit = {10, 10, 30, 30};
    BoxedFruit boxed[] = {{.box = {0, 0, 40, 40}}, {.box = {10, 0, 50, 40}}};
    const FruitOutline outlines[] = {outlined(boxed[0].box, fruit), outlined(boxed[1].box, fruit)};
    extents_choose(boxed, outlines, 2);
    cr_assert_eq(box_iou(boxed[0].extent, fruit), 1);
    cr_assert_eq(box_iou(boxed[1].extent, (Box){20, 10, 40, 30}), 1);
}
