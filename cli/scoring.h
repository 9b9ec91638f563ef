// What the commands that score a run share: their options, and their results as JSON.
#pragma once

#include "pipeline/scoring/evaluate.h"
#include "reports/comparison.h"
#include "reports/errors.h"

#include <argp.h>

// An argp child, whose input is a zeroed EvalRequest. Its keys are from 700.
extern const struct argp SCORING_PARSER;

// One object: the run, and the first row's figures.
void print_scores_json(const Report *report);

// One object: the run, its rows and its bands, and the errors if they are not NULL.
void print_report_json(const Report *report, const Errors *errors);

// One object: each run, a row for each contender and slice, and their differences.
void print_comparison_json(const Comparison *comparison);
