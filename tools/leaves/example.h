// One training example: a collage, boxed as a person might and photographed.
#pragma once

#include "tools/leaves/stock.h"

typedef struct {
    Crop crop;
    FruitMap truth;
} Example;

void example_make(Example *example, const Stock *real, const Stock *rendered, Random *random);

// `view` is as in square_mirror().
void example_mirror(Example *example, int view);
