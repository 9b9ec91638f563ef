// What follows from the size of a run: its device, its batch, and whether tuning repays its time.
#pragma once

#include "model/train/train.h"

// For device_open_for(), from settings as the user gave them. Infinite where they do not tell.
double train_cpu_seconds(const TrainSettings *settings, int photos);

// An accelerator is faster with a larger batch, but a run learns by its optimiser's steps. So the
// settled batch is doubled only as far as leaves plenty of them.
int train_accelerator_batch(const TrainSettings *settled, int side, int photos);

// As Graph.worth_tuning.
bool train_repays_tuning(const TrainSettings *settled, int photos);
