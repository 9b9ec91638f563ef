#include "model/train/augment.h"

#include "image/colour.h"
#include "model/detect/views.h"

#include <libyuv/planar_functions.h>
#include <libyuv/scale_argb.h>
#include <string.h>

// A box that the picture's edge or a seam cuts is still a target if this much of it remains.
#define MIN_AREA_FRACTION 0.1
// A fruit in a blanked region keeps up to this much of its side around it, so that the edge of the
// blank does not give its box away.
#define MOST_MARGIN 0.5
enum { MIN_SIDE = 2, MAX_ASPECT = 100 };

typedef struct {
    Picture *picture;
    int truth_count;
    double zoom;
    Box limit; // photos are drawn only inside this part of the canvas
    Random *random;
} Layer;

// `from` is in pixels of the full-size photo, and was drawn at `to`.
static Box on_canvas(Box box, Box from, Box to)
{
    const double sx = box_width(to) / box_width(from), sy = box_height(to) / box_height(from);
    return box_transform(box, sx, sy, to.xmin - sx * from.xmin, to.ymin - sy * from.ymin);
}

static void add_truths(Layer *layer, const Sample *sample, Box from, Box to)
{
    for (const Truth *truth = sample->truths; truth < sample->truths + sample->truth_count;
         truth++) {
        const Box whole = on_canvas(truth->box, from, to);
        const Box box = box_clip(whole, to);
        const double width = box_width(box), height = box_height(box);
        if (width <= MIN_SIDE || height <= MIN_SIDE || width >= MAX_ASPECT * height ||
            height >= MAX_ASPECT * width || box_area(box) <= MIN_AREA_FRACTION * box_area(whole))
            continue;
        if (layer->truth_count == layer->picture->truth_rows)
            return;
        layer->picture->truths[layer->truth_count++] = (TruthRow){
            {(float)(box.xmin + width / 2), (float)(box.ymin + height / 2), (float)width,
             (float)height},
            (float)truth->class_index,
            truth->difficult ? TRUTH_IGNORED : TRUTH_TARGET,
        };
    }
}

static Box with_random_margin(Box box, Random *random)
{
    const double across = MOST_MARGIN * box_width(box), down = MOST_MARGIN * box_height(box);
    box.xmin -= across * random_uniform(random, 0, 1);
    box.ymin -= down * random_uniform(random, 0, 1);
    box.xmax += across * random_uniform(random, 0, 1);
    box.ymax += down * random_uniform(random, 0, 1);
    return box;
}

// `mask` has a byte for each pixel of `to`.
static void mark(uint8_t *mask, Box to, Box box, uint8_t value)
{
    box = box_clip(box_rounded(box, 1), to);
    const int stride = (int)box_width(to);
    if (box_width(box) > 0 && box_height(box) > 0)
        SetPlane(mask + (size_t)(box.ymin - to.ymin) * stride + (int)(box.xmin - to.xmin), stride,
                 (int)box_width(box), (int)box_height(box), value);
}

// What is blank is neither fruit nor background to any loss, on any device.
static void blank_ignored(Layer *layer, const Sample *sample, Box from, Box to)
{
    const int width = (int)box_width(to), height = (int)box_height(to);
    g_autofree uint8_t *blank = g_malloc0_n(width, height);
    for (int i = 0; i < sample->ignored_count; i++)
        mark(blank, to, on_canvas(sample->ignored[i], from, to), true);
    for (int i = 0; i < sample->truth_count; i++)
        mark(blank, to,
             with_random_margin(on_canvas(sample->truths[i].box, from, to), layer->random), false);
    for (int y = 0; y < height; y++) {
        uint8_t *row = image_pixel(&layer->picture->canvas, (int)to.xmin, (int)to.ymin + y);
        for (int x = 0; x < width; x++)
            if (blank[(size_t)y * width + x])
                memset(row + image_bytes(x, 1), BLANK_GREY, PIXEL_BYTES);
    }
}

// Draws `window` of the image with its top left corner at (x, y), as far as it shows.
static void draw(Layer *layer, const Sample *sample, const Image *image, Box window, double x,
                 double y)
{
    const double zoom = layer->zoom;
    const Box placed = {x, y, x + zoom * box_width(window), y + zoom * box_height(window)};
    const Box to = box_rounded(box_clip(placed, layer->limit), 1);
    const Box from =
        box_clip(box_rounded(box_transform(to, 1 / zoom, 1 / zoom, window.xmin - x / zoom,
                                           window.ymin - y / zoom),
                             1),
                 window);
    if (MIN(box_width(to), box_height(to)) < 2 || MIN(box_width(from), box_height(from)) < 2)
        return;
    const Image *canvas = &layer->picture->canvas;
    ARGBScale(
        image->pixels + image_bytes(image->width, (int)from.ymin) + image_bytes((int)from.xmin, 1),
        image->width * PIXEL_BYTES, (int)box_width(from), (int)box_height(from),
        canvas->pixels + image_bytes(canvas->width, (int)to.ymin) + image_bytes((int)to.xmin, 1),
        canvas->width * PIXEL_BYTES, (int)box_width(to), (int)box_height(to), kFilterBilinear);
    const Box in_photo = box_transform(from, (double)sample->width / image->width,
                                       (double)sample->height / image->height, 0, 0);
    if (sample->ignored_count)
        blank_ignored(layer, sample, in_photo, to);
    add_truths(layer, sample, in_photo, to);
}

// All of the image, or a random crop where it is larger than `side`.
static Box random_window(const Image *image, int side, Random *random)
{
    const int width = MIN(image->width, side), height = MIN(image->height, side);
    const int x = random_below(random, image->width - width + 1);
    const int y = random_below(random, image->height - height + 1);
    return (Box){x, y, x + width, y + height};
}

static float random_gain(Random *random, double range)
{
    return (float)random_uniform(random, 1 - range, 1 + range);
}

static double random_octaves(Random *random, double range)
{
    return exp2(random_uniform(random, -range, range));
}

static Tone random_tone(Random *random, double range)
{
    Tone tone = {.gamma = random_octaves(random, range)};
    tone.contrast = random_octaves(random, range / 2);
    for (size_t i = 0; i < G_N_ELEMENTS(tone.gains); i++)
        tone.gains[i] = random_octaves(random, range / 4);
    return tone;
}

static void finish(Layer *layer, const Augmentation *settings, Random *random)
{
    Picture *picture = layer->picture;
    const float hue = random_gain(random, settings->hue);
    const float saturation = random_gain(random, settings->saturation);
    image_scale_hsv(&picture->canvas, hue, saturation, random_gain(random, settings->value));
    if (settings->tone > 0)
        image_apply_tone(&picture->canvas, random_tone(random, settings->tone));
    if (random_below(random, 2) && !settings->no_flip) {
        image_mirror(&picture->canvas);
        for (int i = 0; i < layer->truth_count; i++)
            picture->truths[i].box.x = (float)picture->canvas.width - picture->truths[i].box.x;
    }
    if (layer->truth_count < picture->truth_rows)
        picture->truths[layer->truth_count] = (TruthRow){.kind = TRUTH_END};
}

bool augment(const PhotoCache *photos, int index, const Augmentation *settings, bool mosaic,
             Random *random, Picture *picture, Error *error)
{
    const int side = picture->canvas.width;
    memset(picture->canvas.pixels, BLANK_GREY, image_bytes(side, side));
    Layer layer = {picture, .zoom = random_gain(random, settings->scale), .random = random};
    layer.zoom *= random_octaves(random, settings->octaves);
    // The photos lie on a mosaic twice the canvas's side, whose middle lands here.
    double x = side * (0.5 + random_uniform(random, -settings->shift, settings->shift));
    double y = side * (0.5 + random_uniform(random, -settings->shift, settings->shift));
    const double reach = layer.zoom * side;
    layer.limit =
        box_clip((Box){x - reach, y - reach, x + reach, y + reach}, (Box){0, 0, side, side});
    if (mosaic) {
        x += reach * random_uniform(random, -0.5, 0.5);
        y += reach * random_uniform(random, -0.5, 0.5);
    }

    const int count = mosaic ? MOSAIC_PHOTOS : 1, own_corner = random_below(random, count);
    for (int corner = 0; corner < count; corner++) {
        // Two in three of the other photos are pseudo-labelled.
        const bool own = corner == own_corner;
        const bool pseudo = !own && picture->pseudo_labelled && random_below(random, 3);
        const PhotoCache *from = pseudo ? picture->pseudo_labelled : photos;
        const int photo = own ? index : random_below(random, from->count);
        g_auto(Image) spare = {0};
        const Image *image = photo_cache_get(from, photo, &spare, error);
        if (!image)
            return false;
        const Box window = random_window(image, (int)(side / MIN(layer.zoom, 1)), random);
        // The four meet at (x, y); one alone is centred there.
        const double left = mosaic ? corner % 2 == 0 : 0.5, above = mosaic ? corner < 2 : 0.5;
        draw(&layer, &from->samples[photo], image, window,
             x - left * layer.zoom * box_width(window),
             y - above * layer.zoom * box_height(window));
    }
    finish(&layer, settings, random);
    return true;
}
