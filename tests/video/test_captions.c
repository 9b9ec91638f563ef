#include "image/draw.h"

#include <criterion/criterion.h>

Test(captions, hide_no_fruit_in_a_cluster_or_at_the_edge)
{
    enum { SIDE = 300, FRUIT = 24, ACROSS = 5, OUTLINE = 2 };
    DrawnBox boxes[ACROSS * ACROSS], bare[ACROSS * ACROSS];
    for (int i = 0; i < ACROSS * ACROSS; i++) {
        const int left = i % ACROSS * FRUIT, top = i / ACROSS * FRUIT;
        bare[i] = boxes[i] = (DrawnBox){{left, top, left + FRUIT, top + FRUIT}, NULL, 0};
        boxes[i].label = "unripe 0.87";
    }
    g_auto(Image) with = {SIDE, SIDE, g_malloc0(image_bytes(SIDE, SIDE))};
    g_auto(Image) without = {SIDE, SIDE, g_malloc0(image_bytes(SIDE, SIDE))};
    image_draw_boxes_sparsely(&with, boxes, G_N_ELEMENTS(boxes));
    image_draw_boxes_sparsely(&without, bare, G_N_ELEMENTS(bare));
    cr_assert_arr_neq(with.pixels, without.pixels, image_bytes(SIDE, SIDE));
    for (int y = 0; y < ACROSS * FRUIT - OUTLINE; y++)
        cr_assert_arr_eq(image_pixel(&with, 0, y), image_pixel(&without, 0, y),
                         image_bytes(ACROSS * FRUIT - OUTLINE, 1));
}
