// The material that the leaf network's training crops are made of.
#pragma once

#include "model/leaves/estimator.h"

// A round place in a picture, in its pixels.
typedef struct {
    const Image *picture;
    float x, y, radius;
} Spot;

// One fruit in its picture.
typedef struct {
    const Image *picture;
    Box box, given; // the first is tightened where a person gave a loose one
    // Covers crop_window(box), with a channel for each Seen kind. No pixels while it is not known.
    Image truth;
    double behind_foliage; // of a rendered fruit, exactly
} Specimen;

typedef struct {
    Image image;
    GArray *foliage, *skins; // of Spot: leaves with no box near, and the faces of unhidden fruit
    GArray *fruit;           // of Specimen
} StockPhoto;

typedef struct {
    StockPhoto *photos;
    int count;
    GPtrArray *draws; // of StockPhoto, to draw from: those of a rare fruit stand in it many times
} Stock;

// The train part of orchard957, and more-fruit, both in the folder `data`. Their fruit have no
// truth yet, and the smoothest stand for the unhidden.
bool stock_load(Stock *stock, const char *data, Error *error);

// Rendered scenes. They have fruit with truth, but no spots.
bool stock_render(Stock *stock, int count, uint64_t seed, Error *error);

// Has the network map each fruit from several sides. Where the views agree, their mean becomes its
// truth, and those found unhidden become the skins.
bool stock_label(Stock *stock, LeafEstimator *teacher, Error *error);

// Also after a failure.
void stock_clear(Stock *stock);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stock, stock_clear)

// Mirrors a square of `side` x `side` items: bit 0 of `view` swaps left and right, bit 1 top and
// bottom, and bit 2 rows and columns.
void square_mirror(void *items, int side, size_t item_bytes, int view);
void crop_mirror(Crop *crop, int view);

// Tells the network that the crop's box is tight, and so a guide to the fruit's hidden parts. Only
// a teacher is told so: its maps pass on what people saw to a network that trusts no box.
void crop_trust_box(Crop *crop);
