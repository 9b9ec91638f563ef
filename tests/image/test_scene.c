#include "image/decode.h"
#include "image/draw.h"
#include "image/encode.h"
#include "image/scene_layout.h"

#include <criterion/criterion.h>

// Tests the blade's own equations, where the renderer fills polygons.
static bool is_under_foliage(const SceneLayout *layout, double x, double y)
{
    for (const Blade *blade = layout->cover; blade < layout->cover + layout->cover_count; blade++) {
        const double dx = (x - blade->x) / blade->length, dy = (y - blade->y) / blade->length;
        const double along = dx * cos(blade->angle) + dy * sin(blade->angle);
        const double offset = dy * cos(blade->angle) - dx * sin(blade->angle);
        if (along > 0 && along < 1 && offset > blade_offset(blade, along, -1) &&
            offset < blade_offset(blade, along, 1))
            return true;
    }
    return false;
}

static bool is_within(const Globe *globe, double x, double y)
{
    return hypot((x - globe->x) / globe->radius_x, (y - globe->y) / globe->radius_y) < 1;
}

static SceneFruit sample_fractions(const SceneLayout *layout, int index, Box box)
{
    enum { SIDE = 50 };
    double points = 0, foliage = 0, fruit = 0;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            const double x = box.xmin + box_width(box) * (column + 0.5) / SIDE;
            const double y = box.ymin + box_height(box) * (row + 0.5) / SIDE;
            if (!is_within(&layout->fruit[index], x, y))
                continue;
            bool nearer = false;
            for (int other = index + 1; other < layout->fruit_count; other++)
                nearer |= is_within(&layout->fruit[other], x, y);
            const bool leafy = is_under_foliage(layout, x, y);
            points++;
            foliage += leafy;
            fruit += nearer && !leafy;
        }
    }
    return (SceneFruit){.behind_foliage = foliage / points, .behind_fruit = fruit / points};
}

Test(scene, fractions_are_those_of_the_geometry_and_every_fruit_shows)
{
    double most_foliage = 0, most_fruit = 0;
    for (SceneTheme theme = SCENE_CLEAR; theme < SCENE_BARE; theme++) {
        Error error;
        Scene scene;
        SceneLayout layout;
        layout_arrange(&layout, 640, 480, theme, &(Random){theme});
        cr_assert(scene_render(&scene, 640, 480, theme, &(Random){theme}, &error));
        image_clear(&scene.image);
        for (int i = 0; i < scene.fruit_count; i++) {
            const SceneFruit fruit = scene.fruit[i],
                             sampled = sample_fractions(&layout, i, fruit.box);
            cr_assert_float_eq(fruit.behind_foliage, sampled.behind_foliage, 0.02);
            cr_assert_float_eq(fruit.behind_fruit, sampled.behind_fruit, 0.02);
            cr_assert_lt(fruit.behind_foliage + fruit.behind_fruit, 0.92);
            most_foliage = fmax(most_foliage, fruit.behind_foliage);
            most_fruit = fmax(most_fruit, fruit.behind_fruit);
        }
    }
    cr_assert(most_foliage > 0.6 && most_fruit > 0.5);
}

Test(scene, a_ripe_fruit_shows_as_much_orange_as_its_fractions_leave)
{
    int checked = 0;
    for (uint64_t seed = 0; seed < 4; seed++) {
        Error error;
        Scene scene;
        SceneLayout layout;
        layout_arrange(&layout, 480, 480, SCENE_OVERGROWN, &(Random){seed});
        cr_assert(scene_render(&scene, 480, 480, SCENE_OVERGROWN, &(Random){seed}, &error));
        for (int i = 0; i < scene.fruit_count; i++) {
            if (!scene.fruit[i].ripe || scene.fruit[i].behind_fruit > 0)
                continue;
            double pixels = 0, orange = 0;
            const uint8_t *pixel = scene.image.pixels;
            for (int y = 0; y < 480; y++) {
                for (int x = 0; x < 480; x++, pixel += PIXEL_BYTES) {
                    const bool inside = is_within(&layout.fruit[i], x + 0.5, y + 0.5);
                    pixels += inside;
                    orange += inside && pixel[PIXEL_RED] > pixel[PIXEL_GREEN];
                }
            }
            // Bark is reddish too, and a highlight is white.
            cr_assert_float_eq(1 - orange / pixels, scene.fruit[i].behind_foliage, 0.15);
            checked++;
        }
        image_clear(&scene.image);
    }
    cr_assert_geq(checked, 5);
}

Test(draw, a_box_is_outlined_and_labelled_and_survives_as_a_jpeg)
{
    Error error;
    g_auto(Image) image = {0}, back = {0};
    cr_assert(image_new(&image, 200, 100, &error));
    memset(image.pixels, 0, image_bytes(200, 100));
    const DrawnBox boxes[] = {{{40, 40, 120, 90}, "ripe 0.93", 0}, {{150, 0, 200, 20}, "\xff", 7}};
    image_draw_boxes(&image, boxes, 2);
    g_autoptr(GBytes) jpeg = image_encode_jpeg(&image, 95, NULL, &error);
    cr_assert(jpeg && photo_decode(jpeg, 0, &back, &(PhotoInfo){0}, &error));
    const uint8_t *red = back.pixels + PIXEL_RED;
    cr_assert_gt(red[(70 * 200 + 40) * PIXEL_BYTES], 150, "the outline");
    cr_assert_gt(red[(28 * 200 + 60) * PIXEL_BYTES], 150, "the label's ground");
    cr_assert_lt(red[(70 * 200 + 80) * PIXEL_BYTES], 20, "the inside");
}
