// Paints a layout from back to front: distant trees out of focus, the canopy, fruit, the foliage
// before them, and last the light and the camera's noise.
#include "image/scene_paint.h"

#include "image/draw.h"

static Colour mix(Colour a, Colour b, double fraction)
{
    return (Colour){a.red + (b.red - a.red) * fraction, a.green + (b.green - a.green) * fraction,
                    a.blue + (b.blue - a.blue) * fraction};
}

static Colour lit(Colour colour, double light)
{
    return (Colour){colour.red * light, colour.green * light, colour.blue * light};
}

static double vary(const Painter *painter, double low, double high)
{
    return random_uniform(painter->random, low, high);
}

static void use(const Painter *painter, Colour colour, double opacity)
{
    cairo_set_source_rgba(painter->canvas, colour.red, colour.green, colour.blue, opacity);
}

static void add_stop(cairo_pattern_t *gradient, double at, Colour colour, double opacity)
{
    cairo_pattern_add_color_stop_rgba(gradient, at, colour.red, colour.green, colour.blue, opacity);
}

static void fill_with(const Painter *painter, cairo_pattern_t *gradient)
{
    cairo_set_source(painter->canvas, gradient);
    cairo_pattern_destroy(gradient);
    cairo_fill(painter->canvas);
}

static void paint_veins(const Painter *painter, const Blade *blade, Colour colour)
{
    cairo_t *canvas = painter->canvas;
    for (int vein = 0; vein < 10; vein++) {
        const double along = 0.1 + 0.068 * vein, tip = along + 0.13;
        cairo_move_to(canvas, along, blade_offset(blade, along, 0));
        cairo_line_to(canvas, tip, blade_offset(blade, tip, vein % 2 ? 0.85 : -0.85));
    }
    cairo_set_line_width(canvas, 0.008);
    use(painter, colour, 0.3);
    cairo_stroke(canvas);
    blade_trace(canvas, blade, -0.05, 0.05);
    use(painter, colour, 0.6);
    cairo_fill(canvas);
}

void paint_blade(const Painter *painter, const Blade *blade, double light, bool near)
{
    cairo_t *canvas = painter->canvas;
    const Colour bark = {0.36, 0.29, 0.21}, young = {0.5, 0.66, 0.2}, sheen = {0.72, 0.8, 0.76};
    Colour colour = blade->branch ? bark : mix(painter->leaf, young, pow(vary(painter, 0, 1), 4));
    colour = lit(colour, light * vary(painter, 0.75, 1.25));
    // The half that faces the sun is the lighter.
    const double facing = painter->sun_y * cos(blade->angle) - painter->sun_x * sin(blade->angle);
    const double fold = facing * (blade->branch ? 0.35 : vary(painter, 0.05, 0.25));
    cairo_save(canvas);
    blade_enter(canvas, blade);
    blade_trace(canvas, blade, -1, 1);
    if (near) {
        cairo_pattern_t *gradient = cairo_pattern_create_linear(0, 0, 1, 0);
        add_stop(gradient, 0, lit(colour, 0.7), 1);
        add_stop(gradient, vary(painter, 0.3, 0.7),
                 mix(colour, sheen, pow(vary(painter, 0, 0.75), 3) * painter->sunshine), 1);
        add_stop(gradient, 1, lit(colour, vary(painter, 0.8, 1.2)), 1);
        fill_with(painter, gradient);
    } else {
        use(painter, colour, 1);
        cairo_fill(canvas);
    }
    blade_trace(canvas, blade, 0, fold > 0 ? -1 : 1);
    use(painter, (Colour){0, 0.02, 0}, fabs(fold) + 0.06);
    cairo_fill(canvas);
    if (near && !blade->branch)
        paint_veins(painter, blade, mix(lit(colour, 1.5), lit(young, light), 0.5));
    cairo_restore(canvas);
}

static void paint_blade_shadow(const Painter *painter, Blade blade, double distance)
{
    blade.x -= painter->sun_x * distance;
    blade.y -= painter->sun_y * distance;
    cairo_save(painter->canvas);
    blade_enter(painter->canvas, &blade);
    blade_trace(painter->canvas, &blade, -1, 1);
    use(painter, (Colour){0}, 0.08 + 0.17 * painter->sunshine);
    cairo_fill(painter->canvas);
    cairo_restore(painter->canvas);
}

// A soft spot of colour that fades out at `radius`.
static void paint_glow(const Painter *painter, double x, double y, double radius, double core,
                       Colour colour, double opacity)
{
    cairo_pattern_t *gradient = cairo_pattern_create_radial(x, y, radius * core, x, y, radius);
    add_stop(gradient, 0, colour, opacity);
    add_stop(gradient, 1, colour, 0);
    cairo_arc(painter->canvas, x, y, radius, 0, 2 * M_PI);
    fill_with(painter, gradient);
}

void paint_fruit(const Painter *painter, const Globe *globe)
{
    cairo_t *canvas = painter->canvas;
    const Colour yellow = {0.9, 0.78, 0.2}, white = {1, 1, 0.94}, black = {0};
    const Colour skin = mix(globe->ripe ? painter->ripe : painter->unripe, yellow,
                            vary(painter, 0, globe->ripe ? 0.3 : 0.15));
    const Colour colour = lit(skin, vary(painter, 0.78, 1.05));
    const double x = painter->sun_x, y = painter->sun_y;
    cairo_save(canvas);
    cairo_translate(canvas, globe->x, globe->y);
    cairo_scale(canvas, globe->radius_x, globe->radius_y);
    paint_glow(painter, -0.14 * x, -0.14 * y, 1.16, 0.75, black, 0.45);

    cairo_pattern_t *shading =
        cairo_pattern_create_radial(0.42 * x, 0.42 * y, 0.05, 0.1 * x, 0.1 * y, 1.12);
    add_stop(shading, 0, mix(lit(colour, 1.1), white, 0.16), 1);
    add_stop(shading, 0.45, colour, 1);
    add_stop(shading, 0.85, lit(colour, 0.68 - 0.1 * painter->sunshine), 1);
    add_stop(shading, 1, lit(colour, 0.48), 1);
    cairo_arc(canvas, 0, 0, 1, 0, 2 * M_PI);
    fill_with(painter, shading);
    paint_glow(painter, 0.45 * x, 0.45 * y, vary(painter, 0.2, 0.4), 0.1, white,
               0.15 + 0.5 * painter->sunshine);

    for (int pore = 0; pore < 60; pore++) {
        const double reach = 0.93 * sqrt(vary(painter, 0, 1)), angle = vary(painter, 0, 2 * M_PI);
        cairo_rectangle(canvas, reach * cos(angle), reach * sin(angle), 0.035, 0.035);
    }
    use(painter, lit(colour, 0.55), 0.3);
    cairo_fill(canvas);
    paint_glow(painter, vary(painter, -0.55, 0.55), vary(painter, -0.65, 0.65), 0.12, 0.3,
               (Colour){0.2, 0.2, 0.07}, vary(painter, 0, 0.9));
    cairo_restore(canvas);
}

// Shoots of leaves, darker the deeper they lie. `density` is leaves per squared radius.
static void paint_canopy(const Painter *painter, const SceneLayout *layout, double radius,
                         double density, bool near)
{
    const int shoots = (int)(density * layout->width * layout->height / (radius * radius) / 6);
    for (int shoot = 0; shoot < shoots; shoot++) {
        const double light = 0.4 + 0.55 * shoot / shoots;
        const double x = vary(painter, 0, layout->width), y = vary(painter, 0, layout->height);
        if (shoot % 9 == 4) {
            const Blade branch = blade_random(true, x, y, radius * 1.2, painter->random);
            paint_blade(painter, &branch, light, false);
        }
        for (int i = 0; i < 6; i++) {
            Blade leaf = blade_random(false, x, y, radius, painter->random);
            leaf.x = x + radius * vary(painter, -0.7, 0.7);
            leaf.y = y + radius * vary(painter, -0.7, 0.7);
            paint_blade(painter, &leaf, light, near && 2 * shoot > shoots);
        }
    }
}

void paint_land(const Painter *painter, double height, double horizon)
{
    cairo_pattern_t *land = cairo_pattern_create_linear(0, 0, 0, height);
    add_stop(land, 0, mix((Colour){0.86, 0.88, 0.9}, (Colour){0.5, 0.72, 0.98}, painter->sunshine),
             1);
    add_stop(land, horizon, (Colour){0.85, 0.9, 0.92}, 1);
    add_stop(land, horizon + 0.05, lit(painter->leaf, 0.6), 1);
    add_stop(land, 1, mix((Colour){0.4, 0.52, 0.2}, (Colour){0.5, 0.4, 0.28}, vary(painter, 0, 1)),
             1);
    cairo_set_source(painter->canvas, land);
    cairo_pattern_destroy(land);
    cairo_paint(painter->canvas);
}

// Painted small and enlarged, which puts it out of focus.
static bool paint_distance(Painter painter, const SceneLayout *layout, Image *image, Error *error)
{
    g_auto(Image) small = {0};
    const double shrink = fmax(2, layout->radius / 6);
    if (!image_new(&small, (int)(image->width / shrink), (int)(image->height / shrink), error))
        return false;
    painter.canvas = image_canvas(&small);
    cairo_set_antialias(painter.canvas, CAIRO_ANTIALIAS_FAST);
    cairo_scale(painter.canvas, 1 / shrink, 1 / shrink);
    paint_land(&painter, layout->height, vary(&painter, 0.2, 0.8));
    paint_canopy(&painter, layout, layout->radius * 0.8, vary(&painter, 0.4, 1.1), false);
    cairo_destroy(painter.canvas);
    image_scale(&small, image);
    return true;
}

// Patches of sun and shade, the exposure, a colour cast and grain.
static bool expose(const Painter *painter, const SceneLayout *layout, Image *image, Error *error)
{
    g_auto(Image) patches = {0}, light = {0};
    const double patch = 3 * layout->radius;
    if (!image_new(&patches, 2 + (int)(image->width / patch), 2 + (int)(image->height / patch),
                   error) ||
        !image_new(&light, image->width, image->height, error))
        return false;
    const double exposure = vary(painter, 0.8, 1.25), warm_up = vary(painter, -0.07, 0.09);
    for (size_t i = 0; i < image_bytes(patches.width, patches.height); i += PIXEL_BYTES) {
        const double sun = vary(painter, -1, 1) * (0.08 + 0.25 * painter->sunshine);
        for (int channel = 0; channel < PIXEL_BYTES; channel++) {
            const double cast =
                1 + (warm_up + 0.15 * sun) * (MIN(channel, PIXEL_RED) - PIXEL_GREEN);
            patches.pixels[i + channel] = (uint8_t)(128 * exposure * (1 + sun) * cast);
        }
    }
    image_scale(&patches, &light);
    const int grain = (int)vary(painter, 3, 12);
    const size_t size = image_bytes(image->width, image->height);
    uint32_t seed = (uint32_t)random_next(painter->random);
    uint8_t *pixels = image->pixels;
#pragma omp simd
    for (size_t i = 0; i < size; i++) {
        uint32_t hash = ((uint32_t)(i / PIXEL_BYTES) + seed) * 0x9e3779b1U;
        hash = (hash ^ (hash >> 15)) * 0x85ebca6bU;
        const int value = (pixels[i] * light.pixels[i] + ((int)(hash >> 25) - 64) * grain) >> 7;
        pixels[i] = (uint8_t)CLAMP(value, 0, 255);
    }
    return true;
}

Painter painter_new(Random *random)
{
    const double sun = random_uniform(random, -0.9 * M_PI, -0.1 * M_PI);
    Painter painter = {.random = random, .sun_x = cos(sun), .sun_y = sin(sun)};
    painter.sunshine = vary(&painter, 0, 1);
    painter.leaf = mix((Colour){0.16, 0.38, 0.18}, (Colour){0.3, 0.48, 0.17}, vary(&painter, 0, 1));
    painter.ripe = mix((Colour){1, 0.55, 0.06}, (Colour){0.92, 0.3, 0.08}, vary(&painter, 0, 1));
    painter.unripe =
        mix((Colour){0.33, 0.56, 0.17}, (Colour){0.55, 0.7, 0.24}, vary(&painter, 0, 1));
    return painter;
}

bool layout_paint(const SceneLayout *layout, Image *image, Random *random, Error *error)
{
    Painter painter = painter_new(random);
    if (!paint_distance(painter, layout, image, error))
        return false;

    painter.canvas = image_canvas(image);
    cairo_set_antialias(painter.canvas, CAIRO_ANTIALIAS_FAST);
    paint_canopy(&painter, layout, layout->radius * 0.9, vary(&painter, 0.35, 0.7), true);
    for (int i = 0; i < layout->fruit_count; i++)
        paint_fruit(&painter, &layout->fruit[i]);
    for (int i = 0; i < layout->cover_count; i++) {
        paint_blade_shadow(&painter, layout->cover[i], 0.16 * layout->radius);
        paint_blade(&painter, &layout->cover[i], 1.05, true);
    }
    cairo_destroy(painter.canvas);
    return expose(&painter, layout, image, error);
}
