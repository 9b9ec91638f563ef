#include "tools/starter/recolour.h"

#include "base/box.h"

// From a deep orange to a lemon's yellow, in degrees.
enum { REDDEST_HUE = 18, YELLOWEST_HUE = 58 };

typedef struct {
    double hue, saturation, gamma;
} Peel;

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
static double skin_share(const uint8_t *pixel, double seen)
{
    const double redness = (pixel[PIXEL_RED] - pixel[PIXEL_GREEN]) / (pixel[PIXEL_RED] + 20.0);
    return fmax(ramp(seen, 0.35, 0.6), ramp(redness, 0.02, 0.15) * ramp(seen, 0, 0.05));
}

static void paint(uint8_t *to, const uint8_t *from, Peel peel, double share)
{
    const double most = MAX(MAX(from[PIXEL_RED], from[PIXEL_GREEN]), from[PIXEL_BLUE]);
    const double least = MIN(MIN(from[PIXEL_RED], from[PIXEL_GREEN]), from[PIXEL_BLUE]);
    const double value = 255 * pow(most / 255, peel.gamma);
    const double saturation = peel.saturation * (1 - 0.7 * ramp(least, 130, 255)); // highlights
    const double pure[] = {[PIXEL_RED] = 1, [PIXEL_GREEN] = peel.hue / 60, [PIXEL_BLUE] = 0};
    for (int channel = 0; channel <= PIXEL_RED; channel++) {
        const double painted = value * (1 - saturation * (1 - pure[channel]));
        to[channel] = (uint8_t)lround(to[channel] + share * (painted - to[channel]));
    }
}

bool recolour_fruit(Image *photo, const GArray *boxes, LeafEstimator *leaves, Random *random,
                    Error *error)
{
    g_auto(Image) before = *photo;
    before.pixels = g_memdup2(photo->pixels, image_bytes(photo->width, photo->height));
    const double tree_hue = random_uniform(random, REDDEST_HUE, YELLOWEST_HUE);
    Peel peel = {.saturation = random_uniform(random, 0.7, 1)};
    peel.gamma = random_uniform(random, 0.35, 0.9);
    for (guint i = 0; i < boxes->len; i++) {
        const Box box = g_array_index(boxes, Box, i), window = crop_window(box);
        Crop crop;
        FruitMap map;
        crop_cut(&crop, &before, box);
        if (!leaf_estimator_map(leaves, &crop, &map, error))
            return false;
        peel.hue = tree_hue + random_uniform(random, -4, 2);
        const double cell = box_width(window) / MAP_SIDE;
        const Box area = box_clip(window, (Box){0, 0, photo->width, photo->height});
        for (int y = (int)area.ymin; y < (int)area.ymax; y++) {
            for (int x = (int)area.xmin; x < (int)area.xmax; x++) {
                const uint8_t *was = image_pixel(&before, x, y);
                const double seen =
                    seen_at(&map, (x + 0.5 - window.xmin) / cell, (y + 0.5 - window.ymin) / cell);
                const double share = skin_share(was, seen);
                if (share > 0)
                    paint(image_pixel(photo, x, y), was, peel, share);
            }
        }
    }
    return true;
}
