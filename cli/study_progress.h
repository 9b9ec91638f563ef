// How far a study's runs have come.
#pragma once

#include "experiment/cluster/submit.h"

#include <stdio.h>

// A table, and then the cause of each failure.
void study_progress_print(const StudyState *state, FILE *to);
void study_progress_print_json(const StudyState *state);
