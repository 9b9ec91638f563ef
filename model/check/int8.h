// Checks int8 on a device that has it.
#pragma once

#include "model/check/trial.h"

// For a case of detection. The device's ranges and int8 results must match the reference's, and
// those the results in floats. `difference`, which may be NULL, receives the second of the three.
bool check_int8(const Case *check, Device *device, Difference *difference, Error *error);

// Whether the case is one for check_int8(): detection, with convolutions and no gradient.
bool case_has_int8(const Case *check);
