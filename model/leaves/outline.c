#include "model/leaves/outline.h"

// The box of the ellipse that has the same centre and spread as these kinds on the map.
static Box extent(const FruitMap *map, Seen kinds, Box window)
{
    double mass = 1e-20, x = 0, y = 0, xx = 0, yy = 0;
    for (int cell = 0; cell < MAP_CELLS; cell++)
        for (Seen seen = 0; seen < kinds; seen++) {
            const int column = cell % MAP_SIDE, row = cell / MAP_SIDE;
            const double part = map->cells[cell][seen], u = column + 0.5, v = row + 0.5;
            mass += part;
            x += part * u;
            y += part * v;
            xx += part * u * u;
            yy += part * v * v;
        }
    x /= mass;
    y /= mass;
    const double across = 2 * sqrt(fmax(xx / mass - x * x, 0.1));
    const double down = 2 * sqrt(fmax(yy / mass - y * y, 0.1));
    const double scale = box_width(window) / MAP_SIDE;
    return box_transform((Box){x - across, y - down, x + across, y + down}, scale, scale,
                         window.xmin, window.ymin);
}

bool leaf_outline(LeafEstimator *estimator, const Image *photo, Box box, FruitOutline *outline,
                  Error *error)
{
    Crop crop;
    FruitMap map;
    crop_cut(&crop, photo, box);
    if (!leaf_estimator_map(estimator, &crop, &map, error))
        return false;
    const Box frame = {0, 0, photo->width, photo->height}, window = crop_window(box);
    *outline = (FruitOutline){box_clip(extent(&map, SEEN_KINDS, window), frame),
                              box_clip(extent(&map, SEEN_FOLIAGE, window), frame),
                              fruit_map_fraction(&map, SEEN_FOLIAGE),
                              fruit_map_fraction(&map, SEEN_OTHER_FRUIT)};
    return true;
}
