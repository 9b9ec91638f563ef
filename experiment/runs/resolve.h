// Between a run's settings and what the trainer takes and chooses.
#pragma once

#include "experiment/runs/settings.h"
#include "model/train/train.h"

// The strings are interned.
TrainSettings settings_for_training(const RunSettings *settings);

// Whether a run may learn from unlabelled photos.
bool settings_self_train(const RunSettings *settings);

// The named recipe, with the changes that the settings make.
Recipe settings_recipe(const RunSettings *settings);

// The settings with nothing left to choose, once training has chosen `settled`.
RunSettings settings_in_full(const RunSettings *settings, const TrainSettings *settled);

// What can be checked without the dataset or any file. Wrong ones are ERROR_USAGE.
bool settings_check(const RunSettings *settings, Error *error);
// The rest, once the recipe and the starting weights have settled the network.
bool settings_check_settled(const RunSettings *settings, const TrainSettings *settled,
                            Error *error);
