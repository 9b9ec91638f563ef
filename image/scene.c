#include "image/draw.h"
#include "image/scene_layout.h"

static void map_foliage(const SceneLayout *layout, Image *map)
{
    cairo_t *canvas = image_canvas(map);
    cairo_paint(canvas);
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);
    cairo_set_source_rgb(canvas, 0, 0, 1);
    for (int i = 0; i < layout->cover_count; i++) {
        cairo_save(canvas);
        blade_enter(canvas, &layout->cover[i]);
        blade_trace(canvas, &layout->cover[i], -1, 1);
        cairo_fill(canvas);
        cairo_restore(canvas);
    }
    cairo_destroy(canvas);
}

static bool globe_holds(const Globe *globe, int x, int y)
{
    const double u = (x + 0.5 - globe->x) / globe->radius_x;
    const double v = (y + 0.5 - globe->y) / globe->radius_y;
    return u * u + v * v < 1;
}

// Counts the fruit's pixels by what lies in front, and adds it to the map for those behind it.
static SceneFruit measure_fruit(const Globe *globe, int number, Image *seen)
{
    const Box outline = {globe->x - globe->radius_x, globe->y - globe->radius_y,
                         globe->x + globe->radius_x, globe->y + globe->radius_y};
    const Box whole = {round(outline.xmin), round(outline.ymin), round(outline.xmax),
                       round(outline.ymax)};
    const Box box = box_clip(whole, (Box){0, 0, seen->width, seen->height});
    int pixels = 0, behind_foliage = 0, behind_fruit = 0;
    for (int y = (int)box.ymin; y < box.ymax; y++) {
        for (int x = (int)box.xmin; x < box.xmax; x++) {
            uint8_t *pixel = seen->pixels + ((size_t)y * seen->width + x) * PIXEL_BYTES;
            if (!globe_holds(globe, x, y))
                continue;
            pixels++;
            behind_foliage += pixel[SCENE_FOLIAGE] != 0;
            behind_fruit += !pixel[SCENE_FOLIAGE] && pixel[SCENE_NEAREST_FRUIT];
            if (!pixel[SCENE_NEAREST_FRUIT])
                pixel[SCENE_NEAREST_FRUIT] = (uint8_t)number;
        }
    }
    const double fraction = 1.0 / MAX(pixels, 1);
    return (SceneFruit){box, outline, globe->ripe, behind_foliage * fraction,
                        behind_fruit * fraction};
}

bool scene_render_mapped(Scene *scene, Image *map, int width, int height, SceneTheme theme,
                         Random *random, Error *error)
{
    *scene = (Scene){0};
    if (MIN(width, height) < SCENE_MIN_SIDE || MAX(width, height) > SCENE_MAX_SIDE)
        return fail_usage(error, "a scene's sides must be from %d to %d pixels", SCENE_MIN_SIDE,
                          SCENE_MAX_SIDE);
    if (!image_new(&scene->image, width, height, error))
        return false;
    SceneLayout layout;
    layout_arrange(&layout, width, height, theme, random);
    // The picture serves as the map of what is seen before it is painted.
    map_foliage(&layout, &scene->image);
    scene->fruit_count = layout.fruit_count;
    for (int i = layout.fruit_count - 1; i >= 0; i--)
        scene->fruit[i] = measure_fruit(&layout.fruit[i], i + 1, &scene->image);
    if (map)
        *map = (Image){width, height, g_memdup2(scene->image.pixels, image_bytes(width, height))};
    return layout_paint(&layout, &scene->image, random, error);
}

bool scene_render(Scene *scene, int width, int height, SceneTheme theme, Random *random,
                  Error *error)
{
    return scene_render_mapped(scene, NULL, width, height, theme, random, error);
}
