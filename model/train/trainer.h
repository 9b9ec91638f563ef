// All that a run holds while it trains, made ready from its checkpoint or from the start.
#pragma once

#include "model/train/batches.h"
#include "model/train/saver.h"
#include "model/train/schedule.h"
#include "model/train/validate.h"

typedef struct {
    Device *device; // borrowed, as is the job
    const TrainJob *job;
    char *best_path, *last_path;
    TrainState state;
    Schedule schedule;
    Model *model; // its values are the moving average, as last read
    Weights *weights;
    GArray *matrices; // for Muon
    Session session;
    PhotoCache photos, pseudo_photos;
    bool teacher_tried;    // by a validation since this process began
    GArray *pseudo_labels; // of Sample; empty unless self-training is on
    Batches batches;
    Validator validator;
    Saver saver;
    bool loss_awaited; // of the batch that the device was last given
    double recent_loss;
} Trainer;

// The trainer must then stay where it is. Clear it even after a failure.
bool trainer_open(Trainer *trainer, Device *device, const TrainJob *job, Error *error);
void trainer_clear(Trainer *trainer);

// Decodes the pseudo-labelled photos, if there are any, and adds them to the batches.
bool trainer_load_pseudo_labelled(Trainer *trainer, Error *error);
