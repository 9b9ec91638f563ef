// Picks photos from a snapshot. A zeroed filter picks all. Choices of one kind are alternatives;
// different kinds, and different tag keys, must all hold.
#pragma once

#include "db/splits.h"

typedef struct {
    unsigned states, subsets, parts; // a bit for each enum value; 0 allows any
    GPtrArray *classes;              // names, of which a photo must hold one; may be NULL
    GPtrArray *tags;                 // "KEY=VALUE", or "KEY" for any value; may be NULL
} PhotoFilter;

void photo_filter_clear(PhotoFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PhotoFilter, photo_filter_clear)

// The Photo pointers that pass, in the order of the split's dataset; the caller unrefs the array. A
// class or a tag key that the dataset does not have is a usage error, which lists those that it
// has.
GPtrArray *photo_filter_apply(const PhotoFilter *filter, const Split *split, Error *error);
