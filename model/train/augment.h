// Makes one training picture, with its boxes, from the photos.
#pragma once

#include "base/random.h"
#include "model/maths/loss.h"
#include "model/train/photo_cache.h"
#include "model/train/recipe.h"

enum { MOSAIC_PHOTOS = 4 };

typedef struct {
    Image canvas;                      // square; borrowed pixels, to be filled
    TruthRow *truths;                  // to be filled, in pixels of the canvas
    int truth_rows;                    // enough for MOSAIC_PHOTOS of the fullest photo
    const PhotoCache *pseudo_labelled; // they fill half of a mosaic, on average; may be NULL
} Picture;

// Shows photo `index`, in a mosaic with three random others or alone: zoomed, shifted, recoloured
// and mirrored at random. Regions to ignore are blank, but for the labelled fruit in them.
bool augment(const PhotoCache *photos, int index, const Augmentation *settings, bool mosaic,
             Random *random, Picture *picture, Error *error);
