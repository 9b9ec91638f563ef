// Small squares of a frame's texture, and the search for them in another frame.
#pragma once

#include "image/grey.h"

#include <complex.h>

// From the middle of the frame, in lengths of its longer side, so that the number of pixels does
// not matter. As complex numbers, a turn with a zoom is one factor.
typedef double complex Place;

static inline Place place_at(double x, double y)
{
    return x + y * I;
}

static inline double place_squared(Place place)
{
    return creal(place) * creal(place) + cimag(place) * cimag(place);
}

// Whether it lies in the frame whose lower right corner is `corner`.
static inline bool place_is_within(Place place, Place corner)
{
    return fabs(creal(place)) <= creal(corner) && fabs(cimag(place)) <= cimag(corner);
}

enum { PYRAMID_LEVELS = 8 };

// A frame in grey, each level half as large as the one before.
typedef struct {
    Place corner;
    Grey levels[PYRAMID_LEVELS];
} Pyramid;

Pyramid pyramid_of(const Image *image);
void pyramid_clear(Pyramid *pyramid);

// Where texture is sampled: around `centre`, in these steps along a row and down a column.
typedef struct {
    Place centre, across, down;
} Lattice;

static inline Lattice lattice_square(Place centre, Place step)
{
    return (Lattice){centre, step, place_at(-cimag(step), creal(step))};
}

// Fine detail without the broad shades, so that light and exposure hardly matter. It is 0 beyond
// the frame's edge.
enum { TEMPLATE_SIDE = 16 };

typedef struct {
    float values[TEMPLATE_SIDE * TEMPLATE_SIDE];
    float energy;
    float shown; // the fraction of it that lies in the frame
} Template;

typedef struct {
    int width, height;
    float *values; // owned
    float shown;
} Texture;

void template_cut(const Pyramid *pyramid, Lattice lattice, Template *template);
bool template_is_plain(const Template *template);

// No side is under TEMPLATE_SIDE. The caller frees the values.
Texture texture_cut(const Pyramid *pyramid, Lattice lattice, int width, int height);

// Offsets are from the texture's centre, in its samples.
typedef struct {
    double correlation; // 0 if there was nowhere to look
    Place offset;
} TemplateMatch;

// The best match within `reach` samples of `offset`.
TemplateMatch template_find(const Template *template, const Texture *texture, Place offset,
                            int reach);
