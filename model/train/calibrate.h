// Makes a trained model ready for int8.
#pragma once

#include "base/progress.h"
#include "model/model.h"
#include "model/sample.h"

// Gives the model its ranges, measured on some of `train`, and what int8 then loses on `val`, if
// that holds enough fruit to tell. It runs on the CPU, and notes the outcome.
bool model_calibrate(Model *model, const Sample *train, int train_count, const Sample *val,
                     int val_count, Progress *progress, Error *error);

// It takes about as long as this many validations on the CPU.
enum { CALIBRATION_VALIDATIONS = 3 };
