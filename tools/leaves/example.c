#include "tools/leaves/example.h"

#include "tools/leaves/collage.h"

#include <string.h>

enum { PROBES = 16, CROP_PIXELS = CROP_SIDE * CROP_SIDE };
static const float probe_reach = 1.25F;

static bool holds(Box box, float x, float y)
{
    return x >= box.xmin && x < box.xmax && y >= box.ymin && y < box.ymax;
}

static Box grown(Box box, float x, float y, float margin)
{
    return (Box){fmin(box.xmin, x - margin), fmin(box.ymin, y - margin), fmax(box.xmax, x + margin),
                 fmax(box.ymax, y + margin)};
}

static void cut_by_edge(Box *frame, Random *random)
{
    const float at = between(random, -0.4, 1.8);
    *frame = box_clip(*frame, chance(random, 0.5) ? (Box){-9, -9, at, 9} : (Box){-9, -9, 9, at});
}

static void loosen(double *low, double *high, double looseness, double side, Random *random)
{
    const double slack = (looseness - 1) * between(random, 0.7, 1.1) * (*high - *low + side) / 2;
    const double before = (between(random, 0, 1) + between(random, 0, 1)) / 2;
    *low -= before * slack + side * between(random, -0.06, 0.06);
    *high += (1 - before) * slack + side * between(random, -0.06, 0.06);
}

// People frame the whole fruit or what they see of it, tightly or loosely. False if too little is
// in view for anybody to have labelled it.
static bool draw_box(const Collage *collage, Box *box, Random *random)
{
    const float step = 2 * probe_reach / PROBES;
    Box whole = {9, 9, -9, -9}, visible = whole;
    float area = 0, in_view = 0;
    for (int row = 0; row < PROBES; row++) {
        for (int column = 0; column < PROBES; column++) {
            const float x = ((float)column + 0.5F) * step - probe_reach;
            const float y = ((float)row + 0.5F) * step - probe_reach;
            Colour seen;
            if (!holds(collage->frame, x, y))
                continue;
            stack_at(&collage->stack, x, y, &seen);
            const float fruit = seen[0] + seen[1] + seen[2];
            area += fruit;
            in_view += seen[SEEN_FRUIT];
            whole = fruit > 0.5 ? grown(whole, x, y, step / 2) : whole;
            visible = seen[SEEN_FRUIT] > 0.5 ? grown(visible, x, y, step / 2) : visible;
        }
    }
    if (in_view < 0.08 * area || in_view < 8 || box_width(visible) <= 0)
        return false;
    const bool keeps_its_box = chance(random, collage->real || collage->as_drawn ? 0.6 : 0);
    *box = keeps_its_box ? collage->box : chance(random, 0.5) ? whole : visible;
    const double side = fmax(box_width(*box), box_height(*box));
    const double looseness = collage->looseness > 1                 ? collage->looseness
                             : keeps_its_box || chance(random, 0.4) ? 1
                                                                    : between(random, 1, 1.2);
    loosen(&box->xmin, &box->xmax, looseness, side, random);
    loosen(&box->ymin, &box->ymax, looseness, side, random);
    *box = box_clip(*box, collage->frame);
    return box_width(*box) > 0.1 && box_height(*box) > 0.1;
}

// Turns red into orange, yellow or green and leaves the foliage alone: a red fruit, whose outline
// is plain, then teaches what a green one looks like behind the same leaves.
static void change_ripeness(Colour *pixels, Random *random)
{
    const float green = between(random, 0.2, 1);
    const Colour shift = {between(random, -0.3, 0.5) * green, green,
                          chance(random, 0.7) ? green - between(random, 1, 1.25) : 0};
    for (int i = 0; i < CROP_PIXELS; i++)
        pixels[i] += shift * fmaxf(pixels[i][PIXEL_RED] - pixels[i][PIXEL_GREEN], 0);
}

static void change_light(Colour *pixels, float strength, Random *random)
{
    const float hue = strength * between(random, -1, 1) * (chance(random, 0.06) ? 2.0F : 0.3F);
    const float saturation = expf(strength * between(random, -0.6, 0.5));
    const float haze = strength * between(random, -0.25, 0.25);
    Colour gain = {0};
    const bool deep_shade = chance(random, 0.15), coloured = chance(random, 0.25);
    const float exposure = strength * between(random, deep_shade ? -1.8 : -0.55, 0.45);
    for (int channel = 0; channel <= PIXEL_RED; channel++)
        gain[channel] =
            expf(exposure + strength * (coloured ? 0.6F : 0.1F) * between(random, -1, 1));
    const float kept = saturation * cosf(hue), turned = saturation * sinf(hue) / sqrtf(3);
    for (int i = 0; i < CROP_PIXELS; i++) {
        const Colour c = pixels[i];
        const float mean = (c[0] + c[1] + c[2]) / 3;
        const Colour aside = {c[1] - c[2], c[2] - c[0], c[0] - c[1]};
        pixels[i] = ((mean + (c - mean) * kept + aside * turned) * (1 - haze) + 150 * haze) * gain;
    }
}

// Against the sky: the fruit and leaves are dark, and the brightest of the rest turns white.
static void backlight(Colour *pixels, const bool *on_fruit, Random *random)
{
    float mean = 0;
    for (int i = 0; i < CROP_PIXELS; i++)
        mean += pixels[i][PIXEL_GREEN] / CROP_PIXELS;
    const float from = mean * between(random, 1, 1.5), dimmed = between(random, 0.2, 0.6);
    const Colour sky = {270, between(random, 215, 270), between(random, 180, 270)};
    for (int i = 0; i < CROP_PIXELS; i++) {
        const float open = on_fruit[i] ? 0 : CLAMP((pixels[i][PIXEL_GREEN] - from) / 12, 0, 1);
        pixels[i] = pixels[i] * (dimmed * (1 - open)) + sky * open;
    }
}

// A negative `spread` sharpens.
static void blur(Colour *pixels, float spread)
{
    for (int pass = 0; pass < 2; pass++) {
        const int along = pass ? CROP_SIDE : 1, across = pass ? 1 : CROP_SIDE;
        for (int line = 0; line < CROP_SIDE; line++) {
            Colour *pixel = pixels + line * across, before = *pixel;
            for (int i = 0; i < CROP_SIDE - 1; i++, pixel += along) {
                const Colour here = *pixel;
                *pixel += (before + pixel[along] - 2 * here) * spread;
                before = here;
            }
        }
    }
}

static void develop(Colour *pixels, const bool *on_fruit, bool gently, Random *random)
{
    if (!gently && chance(random, 0.45))
        change_ripeness(pixels, random);
    if (!gently && chance(random, 0.08))
        backlight(pixels, on_fruit, random);
    change_light(pixels, gently ? 0.3F : 1, random);
    blur(pixels, between(random, -0.2, 0.2));
    for (int i = !gently && chance(random, 0.15) ? 1 + random_below(random, 3) : 0; i > 0; i--)
        blur(pixels, 0.3F);
    const float grain = powf(between(random, 0, 1), 2) * 6;
    for (int i = 0; i < CROP_PIXELS; i++)
        pixels[i] += grain * between(random, -1, 1);
}

void example_make(Example *example, const Stock *real, const Stock *rendered, Random *random)
{
    Collage collage;
    Box box;
    do {
        collage_arrange(&collage, real, rendered, random);
        if (!collage.real && !collage.as_drawn && chance(random, 0.2))
            cut_by_edge(&collage.frame, random);
    } while (!draw_box(&collage, &box, random));

    const Box window = crop_window(box);
    const double step = box_width(window) / CROP_SIDE;
    Colour pixels[CROP_PIXELS];
    bool in_photo[CROP_PIXELS], on_fruit[CROP_PIXELS];
    example->truth = (FruitMap){0};
    for (int i = 0; i < CROP_PIXELS; i++) {
        const int column = i % CROP_SIDE, row = i / CROP_SIDE;
        const float x = window.xmin + (column + 0.5) * step, y = window.ymin + (row + 0.5) * step;
        Colour seen;
        pixels[i] = stack_at(&collage.stack, x, y, &seen);
        on_fruit[i] = seen[0] + seen[1] + seen[2] > 0.3F;
        in_photo[i] = holds(collage.frame, x, y);
        float *cell = example->truth.cells[row / CELL_SIDE * MAP_SIDE + column / CELL_SIDE];
        for (int kind = 0; in_photo[i] && kind < SEEN_KINDS; kind++)
            cell[kind] += seen[kind] / (CELL_SIDE * CELL_SIDE);
    }
    develop(pixels, on_fruit, chance(random, collage.as_drawn ? 0.6 : 0.2), random);
    for (int i = 0; i < CROP_PIXELS; i++)
        for (int channel = 0; channel < PIXEL_BYTES; channel++)
            example->crop.pixels[i * PIXEL_BYTES + channel] =
                in_photo[i] ? (uint8_t)CLAMP(pixels[i][channel], 0, 255) : BEYOND_PHOTO;
    crop_normalise(&example->crop);
    crop_set_guide(&example->crop, box, collage.frame);
    if (collage.looseness == 1 && chance(random, 0.3))
        crop_trust_box(&example->crop);
}

void example_mirror(Example *example, int view)
{
    crop_mirror(&example->crop, view);
    square_mirror(example->truth.cells, MAP_SIDE, sizeof example->truth.cells[0], view);
}
