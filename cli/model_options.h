// The options of the commands that run a network, as argp children. Their keys are from 600.
#pragma once

#include "pipeline/runs/weights.h"

#include <argp.h>

// --weights, --run and --conf. Its input is a zeroed ModelChoice.
extern const struct argp MODEL_PARSER;

// --device. Its input is a `const char *`, which stays NULL without the option.
extern const struct argp DEVICE_PARSER;
