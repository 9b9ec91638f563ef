// The options of the commands that score a run.
#pragma once

#include "experiment/evaluation/evaluate.h"

#include <argp.h>

// An argp child, whose input is a zeroed EvalRequest. Its keys are from 700.
extern const struct argp SCORING_PARSER;
