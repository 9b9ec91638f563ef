// Makes a trained model ready for int8.
#pragma once

#include "model/model.h"
#include "model/train/train.h"

// Gives the model its ranges, measured on some of the job's training photos, and what int8 then
// loses on val, where this machine and those photos can tell. It runs on the CPU, and notes the
// outcome. The job's interrupt makes it fail within a photo.
bool model_calibrate(Model *model, const TrainJob *job, Error *error);

// It takes about as long as this many validations on the CPU.
enum { CALIBRATION_VALIDATIONS = 3 };
