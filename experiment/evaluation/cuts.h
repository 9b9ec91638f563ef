// Whether another detector held back detections that AP needs.
#pragma once

#include "reports/evaluation.h"

// Sets `lowest_score`, `cut_score` and `cut_count`, for an imported run.
void find_cuts(Evaluation *evaluation);
