// Results as JSON.
#pragma once

#include "formats/json_values.h"

// Prints the value on one line of stdout, and releases it.
void json_print_line(json_t *value);
