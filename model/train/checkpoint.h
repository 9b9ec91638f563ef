// All that a run needs to carry on: the last model, with the optimiser's state beside it.
#pragma once

#include "model/backend.h"
#include "model/contents.h"
#include "model/maths/loss.h"
#include "model/train/train.h"

// A checkpoint stores these numbers.
enum { SELF_TRAINING_WAITING, SELF_TRAINING_DUE, SELF_TRAINING_ON, SELF_TRAINING_OVER };

typedef struct {
    TrainSettings settings; // settled
    int micro_batch;        // photos that go through the network at once
    int64_t steps, updates;
    UpdateRecord record;           // as of the last save
    double seconds, setup_seconds; // in all, and before the first step
    int validations;
    int val_photos;               // that each validation scores; 0 until the first has settled it
    double loss_sums[LOSS_TERMS]; // since the last validation
    int64_t loss_count;
    TrainPoint best;                    // valid once there has been a validation
    int self_training, pseudo_labelled; // its stage, and the photos that it has used
    double teacher_fitness;
    bool finished;
} TrainState;

// A checkpoint, ready to be written. `model` holds the moving average of the values; the other
// buffers are read from the device.
SafetensorsWriter *checkpoint_take(const Model *model, Weights *weights, const TrainState *state,
                                   Error *error);

// Of `state->settings` it sets only those that training may have chosen.
Model *checkpoint_load(const Safetensors *file, const char *path, TrainState *state, Error *error);
// Gives the device the buffers that the model does not hold.
bool checkpoint_restore(const Safetensors *file, const Model *model, Weights *weights,
                        Error *error);
