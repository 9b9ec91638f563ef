#include "tools/starter/recolour.h"

#include "base/box.h"

typedef struct {
    double hue, saturation, gamma; // the hue is in degrees
} Peel;

// The ranges of each kind of peel. Colours that the photos lack come more than once.
static const Peel peels[][2] = {
    {{18, 0.7, 0.35}, {40, 1, 0.9}},    // orange, apricot
    {{18, 0.7, 0.35}, {58, 1, 0.9}},    // citrus
    {{42, 0.4, 0.35}, {65, 0.9, 0.9}},  // lemon, quince
    {{60, 0.35, 0.6}, {110, 0.9, 1.3}}, // pear, lime, avocado
    {{-15, 0.4, 0.6}, {15, 1, 1.5}},    // tomato, pomegranate
    {{20, 0.3, 0.8}, {50, 0.6, 1.4}},   // russet, kiwi
    {{220, 0.2, 1}, {345, 0.7, 2}},     // plum, blueberry
};

static double ramp(double value, double from, double to)
{
    return CLAMP((value - from) / (to - from), 0, 1);
}

// How much of the mapped fruit is seen at (x, y), which is in cells.
static double seen_at(const FruitMap *map, double x, double y)
{
    x = CLAMP(x - 0.5, 0, MAP_SIDE - 1.001);
    y = CLAMP(y - 0.5, 0, MAP_SIDE - 1.001);
    const int cell = (int)y * MAP_SIDE + (int)x;
    const double across = x - floor(x), down = y - floor(y);
    const float(*cells)[SEEN_KINDS] = map->cells + cell;
    return (1 - down) * ((1 - across) * cells[0][SEEN_FRUIT] + across * cells[1][SEEN_FRUIT]) +
           down * ((1 - across) * cells[MAP_SIDE][SEEN_FRUIT] +
                   across * cells[MAP_SIDE + 1][SEEN_FRUIT]);
}

// The map is coarse, so redness, where there is any, sharpens the outline.
static double skin_fraction(const uint8_t *pixel, double seen)
{
    const double redness = (pixel[PIXEL_RED] - pixel[PIXEL_GREEN]) / (pixel[PIXEL_RED] + 20.0);
    return fmax(ramp(seen, 0.35, 0.6), ramp(redness, 0.02, 0.15) * ramp(seen, 0, 0.05));
}

static void paint(uint8_t *to, const uint8_t *from, Peel peel, double fraction)
{
    const double most = MAX(MAX(from[PIXEL_RED], from[PIXEL_GREEN]), from[PIXEL_BLUE]);
    const double least = MIN(MIN(from[PIXEL_RED], from[PIXEL_GREEN]), from[PIXEL_BLUE]);
    const double value = 255 * pow(most / 255, peel.gamma);
    const double saturation = peel.saturation * (1 - 0.7 * ramp(least, 130, 255)); // highlights
    const double fullest_at[] = {[PIXEL_RED] = 0, [PIXEL_GREEN] = 120, [PIXEL_BLUE] = 240};
    for (int channel = 0; channel <= PIXEL_RED; channel++) {
        const double fade = ramp(fabs(remainder(peel.hue - fullest_at[channel], 360)), 60, 120);
        const double painted = value * (1 - saturation * fade);
        to[channel] = (uint8_t)lround(to[channel] + fraction * (painted - to[channel]));
    }
}

bool recolour_fruit(Image *photo, const GArray *boxes, LeafEstimator *leaves, Random *random,
                    Error *error)
{
    g_auto(Image) before = *photo;
    before.pixels = g_memdup2(photo->pixels, image_bytes(photo->width, photo->height));
    const Peel *kind = peels[random_below(random, G_N_ELEMENTS(peels))];
    const double tree_hue = random_uniform(random, kind[0].hue, kind[1].hue);
    Peel peel = {.saturation = random_uniform(random, kind[0].saturation, kind[1].saturation)};
    peel.gamma = random_uniform(random, kind[0].gamma, kind[1].gamma);
    for (guint i = 0; i < boxes->len; i++) {
        const Box box = g_array_index(boxes, Box, i), window = crop_window(box);
        Crop crop;
        FruitMap map;
        crop_cut(&crop, &before, box);
        if (!leaf_estimator_map(leaves, &crop, &map, error))
            return false;
        peel.hue = tree_hue + random_uniform(random, -4, 4);
        const double cell = box_width(window) / MAP_SIDE;
        const Box area = box_clip(window, (Box){0, 0, photo->width, photo->height});
        for (int y = (int)area.ymin; y < (int)area.ymax; y++) {
            for (int x = (int)area.xmin; x < (int)area.xmax; x++) {
                const uint8_t *was = image_pixel(&before, x, y);
                const double seen =
                    seen_at(&map, (x + 0.5 - window.xmin) / cell, (y + 0.5 - window.ymin) / cell);
                const double fraction = skin_fraction(was, seen);
                if (fraction > 0)
                    paint(image_pixel(photo, x, y), was, peel, fraction);
            }
        }
    }
    return true;
}
