// Rough times of a job on this machine's CPU, to choose a device by. They assume fast cores and one
// pass over each photo, so they err on the short side.
#pragma once

#include "model/model.h"
#include "model/nets/architecture.h"

// A `size` of 0 is the model's own.
double detection_cpu_seconds(const Model *model, int size, int photos);

// For this many square pictures, counting each time that one is seen.
double training_cpu_seconds(const Architecture *architecture, int side, double pictures);
