#include "image/colour.h"

#include <criterion/criterion.h>

static uint32_t scaled(uint32_t rgb, float hue, float saturation, float value)
{
    Image image = {1, 1, (uint8_t *)&rgb};
    image_scale_hsv(&image, hue, saturation, value);
    return rgb & 0xffffff;
}

Test(colour, gains_of_one_change_nothing)
{
    for (uint32_t rgb = 0; rgb <= 0xffffff; rgb += 4099)
        cr_assert_eq(scaled(rgb, 1, 1, 1), rgb);
}

Test(colour, each_gain_acts_on_its_own_component)
{
    cr_assert_eq(scaled(0xc86432, 1, 1, 0.5F), 0x643219);
    cr_assert_eq(scaled(0x804000, 1, 1, 4), 0xff8000, "value stops at full and keeps the hue");
    cr_assert_eq(scaled(0xc86432, 1, 0, 1), 0xc8c8c8);
    cr_assert_eq(scaled(0xc86464, 1, 3, 1), 0xc80000);
    cr_assert_eq(scaled(0x00c800, 0.5F, 1, 1), 0xc8c800, "green, at 120 degrees, turns yellow");
    cr_assert_eq(scaled(0xc800c8, 1.4F, 1, 1), 0xc8c800, "300 degrees wraps around to 60");
}

static uint32_t toned(uint32_t rgb, Tone tone)
{
    image_apply_tone(&(Image){1, 1, (uint8_t *)&rgb}, tone);
    return rgb;
}

Test(colour, a_tone_curve_has_gamma_contrast_and_a_gain_for_each_colour)
{
    cr_assert_eq(toned(0xffc86432, (Tone){1, 1, {1, 1, 1}}), 0xffc86432);
    cr_assert_eq(toned(0xff3300, (Tone){2, 1, {1, 1, 1}}), 0xff0a00);
    cr_assert_eq(toned(0xff0000, (Tone){1, 0.6, {1, 1, 1}}), 0xcc3333);
    cr_assert_eq(toned(0xc86432, (Tone){1, 1, {[PIXEL_RED] = 2, [PIXEL_GREEN] = 0.5}}), 0xff3200);
}
