// A stack of fruit, foliage and shadows that can be read at any point. Coordinates are in radii of
// the subject, the fruit that is asked about, whose middle is at (0, 0).
#pragma once

#include "tools/leaves/stock.h"

// Blue, green, red and a spare, from 0 to 255.
typedef float Colour __attribute__((vector_size(16)));

// Turns and scales an offset, then adds (x, y).
typedef struct {
    float x, y, cosine, sine;
} LayerPlacement;

typedef struct {
    const Image *picture; // NULL for plain white
    LayerPlacement place; // from the stack into the picture
} Texture;

typedef enum {
    SHAPE_GLOBE,  // the unit disc, a little lumpy
    SHAPE_LEAF,   // from x = -1 to 1
    SHAPE_BRANCH, // along x
    SHAPE_SPRAY,  // around the unit disc, whatever is bright in the texture: real leaves' edges
} Shape;

typedef struct {
    Shape shape;
    enum { LAYER_SUBJECT, LAYER_FOLIAGE, LAYER_OTHER_FRUIT, LAYER_SHADOW } role;
    float x, y, size, cosine, sine; // where the shape's frame lies, and how it is turned
    float width, bend, taper;       // in that frame; a globe's last two are its lumps
    float neck;                     // how much narrower a globe is at one end, as a pear is
    float sharpness;                // one over the width of its edge, in that frame
    float threshold;                // the green from which a spray is solid
    Texture texture;
    Colour tint;                      // multiplies the texture
    Colour blush;                     // added toward one side
    float slope, fold, rim;           // shading: along it, between its halves, at its edge or rib
    float gloss, gloss_x, gloss_y;    // a highlight
    float dimple, dimple_x, dimple_y; // a fruit's dark eye
} Layer;

enum { MAX_LAYERS = 40 };

typedef struct {
    Layer layers[MAX_LAYERS]; // front to back
    int count;
    Texture ground;
    Texture truth; // of a subject that is part of the ground; no picture if it is a layer
} Stack;

Colour texture_at(const Texture *texture, float x, float y);

// The colour at a point. `seen` gets the part of it that holds the subject, by Seen kind, 0 to 1.
Colour stack_at(const Stack *stack, float x, float y, Colour *seen);
