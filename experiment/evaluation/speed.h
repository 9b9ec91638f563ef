// Times a model as cit-detect runs it, here and now. Nothing is stored, so the runs of a comparison
// are always timed on one machine.
#pragma once

#include "model/device.h"
#include "model/model.h"
#include "reports/evaluation.h"

// On some of the evaluation's photos, at its threshold.
bool speed_measure(Device *device, const Model *model, const Evaluation *evaluation, Speed *speed,
                   Error *error);
