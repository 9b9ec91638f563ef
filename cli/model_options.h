// The options of the commands that run a network, as argp children. Their keys are from 600.
#pragma once

#include "cli/command.h"
#include "experiment/runs/weights.h"

// --weights, --run and --conf. Its input is a zeroed ModelChoice.
extern const struct argp MODEL_PARSER;

// --device. Its input is a `const char *`, which stays NULL without the option.
extern const struct argp DEVICE_PARSER;

// model_choose for a command that needs no dataset. `chosen` starts zeroed.
bool model_of_options(const CommonOptions *common, const ModelChoice *choice, ChosenModel *chosen,
                      Error *error);
