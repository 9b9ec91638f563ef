// Makes a trained model ready for int8.
#pragma once

#include "model/model.h"
#include "model/train/train.h"
#include "model/train/validate.h"

// Gives the model its ranges, measured on some of the training photos, and what int8 then loses on
// the validator's, as far as this machine, those photos and `seconds` allow. It runs on the CPU,
// notes the outcome, and may lower `val->scored`. The job's interrupt makes it fail within a photo.
bool model_calibrate(Model *model, const TrainJob *job, const PhotoCache *train, Validator *val,
                     double seconds, Error *error);

// With time to spare, it takes about as long as this many validations on the CPU.
enum { CALIBRATION_VALIDATIONS = 3 };
