// Lays a part of one thumbnail over another, to a fraction of a pixel, and says how well they
// agree.
#pragma once

#include "image/plane.h"

// A thumbnail, filtered.
typedef struct {
    Plane smooth;
    Plane detail; // what is left of `smooth` without its broad shades
} Layers;

void layers_of(const Thumbnail *thumbnail, Layers *layers);

enum { PATCH_POINTS = THUMBNAIL_PIXELS / 4 };

// Some pixels of the first thumbnail, and their slopes.
typedef struct {
    int count;
    float x[PATCH_POINTS], y[PATCH_POINTS], grey[PATCH_POINTS], detail[PATCH_POINTS];
    float dx[PATCH_POINTS], dy[PATCH_POINTS];
} Patch;

// The pixel is not an outermost one.
void patch_add(Patch *patch, const Layers *layers, int x, int y);

// Where a pixel of the first lies in the second, and how to match the second's exposure to it.
typedef struct {
    Affine map;
    float gain, offset;
} Alignment;

enum { FIT_SHIFT = 0, FIT_TURN_AND_ZOOM = 1, FIT_EXPOSURE = 2 };

// Improves a map that is right to a pixel or two, by a shift and whatever `fits` adds. Pixels that
// differ widely have little say.
void align_patch(const Patch *patch, const Layers *other, int fits, Alignment *alignment);

// Fills `errors` with each pixel's difference, where noise and resampling explain about 1.
void patch_errors(const Patch *patch, const Layers *other, const Alignment *alignment,
                  float *errors);

// The correlation of the details: near 1 for the same view, and near 0 for unrelated or plain ones.
float patch_correlation(const Patch *patch, const Layers *other, const Affine *map);
