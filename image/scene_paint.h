// Paints the parts of a rendered orchard. Private to image/.
#pragma once

#include "image/scene_layout.h"

typedef struct {
    double red, green, blue;
} Colour;

typedef struct {
    cairo_t *canvas;
    Random *random;
    double sun_x, sun_y; // a unit vector towards the light
    double sunshine;     // 0 is overcast
    Colour leaf, ripe, unripe;
} Painter;

// With an orchard's light and colours, and no canvas yet. It borrows `random`.
Painter painter_new(Random *random);

// `light` is about 1 in the open and less deep in the tree. Only `near` blades get fine detail.
void paint_blade(const Painter *painter, const Blade *blade, double light, bool near);

void paint_fruit(const Painter *painter, const Globe *globe);

// Sky above `horizon`, which is a fraction of `height`, and land below.
void paint_land(const Painter *painter, double height, double horizon);
