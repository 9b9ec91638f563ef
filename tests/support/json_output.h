// Reading what a command prints with --json.
#pragma once

#include "formats/json_values.h"
#include "tests/support/sandbox.h"

// The first JSON value that the command printed. The caller releases it.
json_t *parsed(Outcome outcome);

// The key must be there. Null is NaN.
double number_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);
