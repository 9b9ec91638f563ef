// Scores a model in training on the val photos.
#pragma once

#include "model/detect/detector.h"
#include "model/score/score.h"

typedef struct {
    Device *device;
    Sample *samples; // owned
    int count;
    Detector *detector; // made on first use
} Validator;

// Leaves out the photos that the model or an ancestor trained on: they would flatter it.
Validator validator_new(Device *device, const Model *model, const Sample *val, int count);
void validator_clear(Validator *validator);

// The time so far spent on compiling the network.
double validator_setup_seconds(const Validator *validator);

// With no photos the scores are NaN and the threshold is the default.
bool validator_score(Validator *validator, const Model *model, ScoreSummary *scores, Error *error);
