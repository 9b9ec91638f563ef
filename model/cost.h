// What a model takes to store and to run, as papers state it.
#pragma once

#include "model/model.h"

typedef struct {
    int64_t parameters; // that are trained, with batch norms unfolded
    int64_t bytes;      // of those and the norms' statistics, as a weights file holds them
    // Two for each multiply-add in convolutions and attention, on a square photo at the model's
    // size. Tiles count without their overlap.
    double flops;
} ModelCost;

ModelCost model_cost(const Model *model);
