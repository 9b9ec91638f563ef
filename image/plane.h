// A thumbnail's pixels as floats, to filter them and to read between them.
#pragma once

#include "image/thumbnail.h"

// Pixel (x, y) has its centre at just those coordinates.
typedef struct {
    int width, height;
    float values[THUMBNAIL_PIXELS];
} Plane;

void plane_of_thumbnail(const Thumbnail *thumbnail, Plane *plane);

// About a Gaussian blur, by three taps each way; so `variance` is at most that of the blur so far,
// or 0.5. `to` may be `from`.
void plane_blur(const Plane *from, float variance, Plane *to);

// Beyond the edge it gives the nearest value.
static inline float plane_at(const Plane *plane, float x, float y)
{
    const float last_x = (float)plane->width - 1.001F, last_y = (float)plane->height - 1.001F;
    x = x < 0 ? 0 : x > last_x ? last_x : x;
    y = y < 0 ? 0 : y > last_y ? last_y : y;
    const int at = (int)y * plane->width + (int)x, under = at + plane->width;
    const float across = x - (float)(int)x, down = y - (float)(int)y;
    const float *values = plane->values;
    const float upper = values[at] + across * (values[at + 1] - values[at]);
    const float lower = values[under] + across * (values[under + 1] - values[under]);
    return upper + down * (lower - upper);
}

// Keeps the sign, and evens out the size, so that one bright edge cannot rule a correlation.
// Differences of about a grey level are mostly noise, and stay small.
static inline float squashed(float difference)
{
    return difference / (fabsf(difference) + 4);
}

// From the coordinates of one plane to those of another.
typedef struct {
    float xx, xy, x0, yx, yy, y0;
} Affine;

typedef struct {
    float x, y;
} Point;

static inline Point affine_apply(const Affine *map, float x, float y)
{
    return (Point){map->xx * x + map->xy * y + map->x0, map->yx * x + map->yy * y + map->y0};
}

static inline float affine_determinant(const Affine *map)
{
    return map->xx * map->yy - map->xy * map->yx;
}

static inline Affine affine_inverse(const Affine *map)
{
    const float scale = 1 / affine_determinant(map);
    Affine inverse = {.xx = scale * map->yy,
                      .xy = -scale * map->xy,
                      .x0 = 0,
                      .yx = -scale * map->yx,
                      .yy = scale * map->xx,
                      .y0 = 0};
    const Point origin = affine_apply(&inverse, -map->x0, -map->y0);
    inverse.x0 = origin.x;
    inverse.y0 = origin.y;
    return inverse;
}
