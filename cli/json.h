// Results as JSON.
#pragma once

#include "formats/json_values.h"
#include "model/sample.h"

// A list of boxes, each with its class and score.
json_t *json_detections(Detections found, const char *const *classes);

// Prints the value on one line of stdout, and releases it.
void json_print_line(json_t *value);
