// A training's settings as options, and --settings for a file of them. Their keys are from 810.
#pragma once

#include "cli/command.h"
#include "experiment/runs/settings.h"

// An argp child, whose input is a zeroed RunSettings. Options win over the file. A study's help
// leaves out the settings that a study refuses.
const struct argp *settings_parser(bool of_study);
