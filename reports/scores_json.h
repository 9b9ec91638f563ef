// Scores, reports and comparisons as JSON. The caller releases each.
#pragma once

#include "formats/json_values.h"
#include "reports/comparison.h"
#include "reports/errors.h"

// One object: the run, and the first row's figures.
json_t *scores_json(const Report *report);

// One object: the run, its rows and its bands, and the errors if they are not NULL.
json_t *report_json(const Report *report, const Errors *errors);

// One object: each run, a row for each run group and slice, and their differences.
json_t *comparison_json(const Comparison *comparison);
