// Reading what a command prints with --json.
#pragma once

#include "tests/support/sandbox.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// The first JSON value that the command printed. The caller releases it.
json_t *parsed(Outcome outcome);

// The key must be there. Null is NaN.
double number_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);
