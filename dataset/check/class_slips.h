// Tells a mistyped class name from another class.
#pragma once

#include <stdbool.h>

// Whether `rare`, which `rare_boxes` boxes have, looks like a slip for the commoner name.
bool class_is_slip_for(const char *rare, int rare_boxes, const char *common, int common_boxes);
