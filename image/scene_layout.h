// Where everything in a rendered scene lies, in pixels, and how it is painted. Private to image/.
#pragma once

#include "image/scene.h"

#include <cairo.h>

// A leaf or a branch: a bent spine from (x, y), with a width that varies along it.
typedef struct {
    bool branch;
    double x, y, angle, length;
    double width, bend; // half the greatest width, and the spine's bow, as fractions of the length
} Blade;

typedef struct {
    double x, y, radius_x, radius_y;
    bool ripe;
} Globe;

enum { LAYOUT_MAX_BLADES = 256 };

typedef struct {
    int width, height;
    double radius;                // of a typical fruit, which sets the scale of everything
    Globe fruit[SCENE_MAX_FRUIT]; // back to front
    int fruit_count;
    Blade cover[LAYOUT_MAX_BLADES]; // in front of all fruit, back to front
    int cover_count;
} SceneLayout;

void layout_arrange(SceneLayout *layout, int width, int height, SceneTheme theme, Random *random);

// Fills `image`, which has the layout's size.
bool layout_paint(const SceneLayout *layout, Image *image, Random *random, Error *error);

// A blade of a size that suits fruit of `radius`, with its middle at (x, y).
Blade blade_random(bool branch, double x, double y, double radius, Random *random);

// Moves the canvas into the blade's frame, where the spine runs from (0, 0) to (1, 0).
void blade_enter(cairo_t *canvas, const Blade *blade);

// In the blade's frame: the point `along` its spine (0 to 1), `across` it from -1 to 1.
double blade_offset(const Blade *blade, double along, double across);

// Adds to the path, in the blade's frame, the strip between two values of `across`.
void blade_trace(cairo_t *canvas, const Blade *blade, double from, double to);
