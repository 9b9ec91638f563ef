// Scores a model in training on the val photos, or on as many of them as there is time for.
#pragma once

#include "model/detect/detector.h"
#include "model/score/score.h"
#include "model/train/photo_cache.h"

typedef struct {
    Device *device;
    Sample *samples; // owned
    int count;
    int *order; // of the samples, shuffled, so that the first few are a fair choice
    int scored; // how many of `order` are scored
    PhotoCache photos;
    Detector *detector; // made on first use
    // If set, their moving average is scored in place of the model's values, without leaving the
    // device. validator_use() unsets it.
    const Weights *trained;
} Validator;

// Leaves out the photos that the model or an ancestor trained on: they would flatter it. It keeps
// the others decoded, in up to `cache_bytes` of memory.
Validator validator_new(Device *device, const Model *model, const Sample *val, int count,
                        size_t cache_bytes);
void validator_clear(Validator *validator);

// For another device, or the same in another precision. It must outlive the validator's use of it.
void validator_use(Validator *validator, Device *device);

// The time so far spent on compiling the network.
double validator_setup_seconds(const Validator *validator);

// The fruit on the photos that it scores.
int validator_fruit(const Validator *validator);

// Scores the photos that it can reach within about `seconds`, at least one, and lowers `scored` to
// those. With no photos the scores are NaN and the threshold is the default.
bool validator_score(Validator *validator, const Model *model, double seconds, ScoreSummary *scores,
                     Error *error);

// How many photos to take next, after `done` of them took `spent` of the `seconds`. It goes by
// their pace, and takes at most half of the time that is left.
int validation_next_step(int done, double spent, double seconds);
