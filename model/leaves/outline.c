#include "model/leaves/outline.h"

enum { MOST_LOOKS = 3 };

// The network sees most detail when the box fits the fruit, so it looks again until their IoU is
// this.
static const double fits_from = 0.55;

static const double sharp_from = 0.75, inside_from = 0.7;

static double cell_part(const FruitMap *map, int cell, bool seen_only)
{
    const float *parts = map->cells[cell];
    return parts[SEEN_FRUIT] + (seen_only ? 0 : parts[SEEN_FOLIAGE] + parts[SEEN_OTHER_FRUIT]);
}

// The box of the ellipse that has the same centre and spread as the mapped fruit.
static Box extent(const FruitMap *map, bool seen_only, Box window)
{
    const double faint = 0.08; // doubt far from the fruit would widen the spread
    double mass = 1e-6, x = mass * MAP_SIDE / 2, y = x, xx = 0, yy = 0;
    for (int cell = 0; cell < MAP_CELLS; cell++) {
        const int column = cell % MAP_SIDE, row = cell / MAP_SIDE;
        const double part = cell_part(map, cell, seen_only), u = column + 0.5, v = row + 0.5;
        if (part < faint)
            continue;
        mass += part;
        x += part * u;
        y += part * v;
        xx += part * u * u;
        yy += part * v * v;
    }
    x /= mass;
    y /= mass;
    const double across = 2 * sqrt(fmax(xx / mass - x * x, 0.25));
    const double down = 2 * sqrt(fmax(yy / mass - y * y, 0.25));
    const double scale = box_width(window) / MAP_SIDE;
    return box_transform((Box){x - across, y - down, x + across, y + down}, scale, scale,
                         window.xmin, window.ymin);
}

static double sharpness(const FruitMap *map)
{
    double sum = 1e-20, squares = 0;
    for (int cell = 0; cell < MAP_CELLS; cell++) {
        const double part = cell_part(map, cell, false);
        sum += part;
        squares += part * part;
    }
    return squares / sum;
}

static Box within(Box box, Box frame, Box otherwise)
{
    const Box part = box_clip(box, frame);
    return box_width(part) >= 1 && box_height(part) >= 1 ? part : otherwise;
}

static bool look(LeafEstimator *estimator, const Image *photo, Box box, FruitOutline *outline,
                 Error *error)
{
    Crop crop;
    FruitMap map;
    crop_cut(&crop, photo, box);
    if (!leaf_estimator_map(estimator, &crop, &map, error))
        return false;
    const Box frame = {0, 0, photo->width, photo->height}, window = crop_window(box);
    const Box whole = within(extent(&map, false, window), frame, box);
    *outline = (FruitOutline){.whole = whole,
                              .seen = within(extent(&map, true, window), whole, whole),
                              .foliage = fruit_map_fraction(&map, SEEN_FOLIAGE),
                              .other_fruit = fruit_map_fraction(&map, SEEN_OTHER_FRUIT),
                              .sharpness = sharpness(&map)};
    return true;
}

bool leaf_outline(LeafEstimator *estimator, const Image *photo, Box box, FruitOutline *outline,
                  Error *error)
{
    Box guess = box;
    bool fits = false;
    for (int looks = 0; looks < MOST_LOOKS && !fits; looks++) {
        if (!look(estimator, photo, guess, outline, error))
            return false;
        fits = box_iou(guess, outline->whole) >= fits_from;
        guess = outline->whole;
    }
    const bool plain = fits && outline->sharpness >= sharp_from &&
                       box_iou(box_clip(outline->whole, box), outline->whole) > inside_from;
    outline->looseness = plain ? sqrt(box_area(box) / box_area(outline->whole)) : 0;
    return true;
}
