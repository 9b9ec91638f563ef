// Arranges fruit, foliage and shadows around a subject, at random.
#pragma once

#include "tools/leaves/layers.h"

typedef struct {
    Stack stack;
    Box frame;       // the photo's edges
    Box box;         // the one that the subject came with
    float looseness; // how many times too large its box is to be drawn
    bool real;       // the subject is a fruit in its own photo, and `box` a person's
    bool as_drawn;   // it is a rendered scene, with nothing added
} Collage;

// The subject is a rendered fruit in its scene, a real one that has a truth in its photo, or one
// that is cut out or painted and laid on a photo.
void collage_arrange(Collage *collage, const Stock *real, const Stock *rendered, Random *random);

static inline float between(Random *random, double low, double high)
{
    return (float)random_uniform(random, low, high);
}

static inline bool chance(Random *random, double odds)
{
    return random_uniform(random, 0, 1) < odds;
}
