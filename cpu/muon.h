#pragma once

#include "cpu/device.h"

// Replaces each matrix's gradient with its direction, as model/maths/muon.h says.
void cpu_muon_directions(CpuWeights *weights, const UpdateStep *step, float clip);
