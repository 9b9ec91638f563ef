// What the commands that score a run share: their options, and their results as JSON.
#pragma once

#include "pipeline/evaluate.h"
#include "reports/report.h"

#include <argp.h>

// A command's `.children`. On ARGP_KEY_INIT its parser sets `state->child_inputs[0]` to a zeroed
// EvalRequest. These options' keys are from 700.
extern const struct argp_child SCORING_OPTIONS[];

// One object: the run, and the first row's figures.
void print_scores_json(const Report *report);

// One object: the run, its rows and its bands.
void print_report_json(const Report *report);
