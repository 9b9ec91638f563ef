// --state, --subset, --split, --class and --tag, for any command that picks photos.
#pragma once

#include "db/filter.h"

#include <argp.h>

// A command's `.children`. On ARGP_KEY_INIT its parser sets `state->child_inputs[0]` to a zeroed
// PhotoFilter, which it clears afterwards. These options' keys are 900 to 904.
extern const struct argp_child FILTER_OPTIONS[];

// As option_choice, for one or several with commas between them: a bit for each one's index.
unsigned option_choices(const struct argp_state *state, const char *option, const char *text,
                        const char *const *choices);
