#include "image/heat.h"

#include <criterion/criterion.h>

Test(heat, is_red_where_hot_and_blue_where_cold)
{
    uint8_t pixels[8][8][PIXEL_BYTES] = {0};
    image_draw_heat(&(Image){8, 8, &pixels[0][0][0]}, (const float[]){0, 1, 0, 0}, 2, 2);
    const uint8_t *hot = pixels[0][7], *cold = pixels[7][0], *between = pixels[0][4];
    cr_assert(hot[PIXEL_RED] > 100 && hot[PIXEL_GREEN] == 0 && hot[PIXEL_BLUE] == 0);
    cr_assert(cold[PIXEL_BLUE] > 50 && cold[PIXEL_RED] == 0);
    cr_assert_gt(between[PIXEL_GREEN], 100);
}
