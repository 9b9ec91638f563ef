// Checks a back end's update() against a plain optimiser.
#pragma once

#include "model/backend.h"

// Takes several steps with each optimiser: clipped, unclipped, and with gradients that are not
// finite. It fails on the first buffer that differs.
bool check_optimiser(Device *device, Error *error);
