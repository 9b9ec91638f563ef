// The scale of what a model was trained on, by which detection tells a photo of another kind.
#pragma once

#include "model/model.h"
#include "model/sample.h"

typedef struct {
    // Sides in the network's pixels: the 10th, 50th and 90th percentile.
    double small_fruit, fruit, large_fruit;
    int photo_side;  // nine in ten of the photos were no longer; 0 if unknown
    bool guessed;    // the fruit may well have been smaller
    bool any_photos; // their size says nothing of the photos that it will meet
} TrainedScale;

// For a model that scales the samples' longer side to `size`. Zeros if they hold no fruit.
TrainedScale trained_scale_of(const Sample *samples, int count, int size);

// As the weights record it, or else as their format implies.
TrainedScale model_trained_scale(const Model *model);
