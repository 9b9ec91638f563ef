// The inputs of cit-count, gathered into trees, rows and blocks.
#pragma once

#include "count/totals/inputs.h"

// A block, a row or a tree.
typedef struct Plot Plot;
struct Plot {
    Level level;
    int index;           // among those of its level
    char *names[LEVELS]; // its own and those above it, as first met; NULL where there is none
    char *keys[LEVELS];  // their place_key()s
    Plot *block, *row;   // in which it lies; a block is its own, and `row` may be NULL
    GPtrArray *inputs;   // whose fruit add up to its total
    bool filmed;         // those show it alone: any tree, and a row that was filmed whole
    bool apart;          // a tree whose fruit are in a row's video too, and so in no other total
    double hand_count, predicted; // NaN unless a harvest gives them
};

typedef struct {
    GPtrArray *inputs;        // of Input
    GPtrArray *plots[LEVELS]; // of Plot, in the order of their names
    bool has[LEVELS];         // some path names that level
} Orchard;

// It borrows the inputs. Refuses names that leave open whether two inputs show the same fruit.
Orchard *orchard_new(GPtrArray *inputs, Error *error);
void orchard_free(Orchard *orchard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Orchard, orchard_free)

// The trees and the rows whose own inputs make up the blocks' totals. The caller unrefs the array.
GPtrArray *orchard_filmed(const Orchard *orchard);

// What the camera counted there.
double plot_fruit(const Plot *plot);

// From how many sides it was filmed: its inputs, with the parts of one video as one.
int plot_views(const Plot *plot);
