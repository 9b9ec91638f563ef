// Self-training: part of the way through a run, the moving average labels the photos that have no
// labels. They then fill half of each mosaic, for as long as val scores keep up with that teacher.
#pragma once

#include "model/train/trainer.h"

// Whether a validation is needed now, even if a budget in minutes would skip it.
bool self_training_needs_score(const Trainer *trainer);

// After each validation. `margin` is the gap in fitness that chance could explain.
void self_training_review(Trainer *trainer, const TrainPoint *point, double margin);

// For when the state is SELF_TRAINING_DUE, and the trainer's model holds the moving average. After
// an interrupt it is still due.
bool self_training_start(Trainer *trainer, Error *error);
