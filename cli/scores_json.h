// Scores, reports and comparisons as JSON on stdout.
#pragma once

#include "reports/comparison.h"
#include "reports/errors.h"

// One object: the run, and the first row's figures.
void print_scores_json(const Report *report);

// One object: the run, its rows and its bands, and the errors if they are not NULL.
void print_report_json(const Report *report, const Errors *errors);

// One object: each run, a row for each contender and slice, and their differences.
void print_comparison_json(const Comparison *comparison);
