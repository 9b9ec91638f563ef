// The value of an option that gives a picture's size.
#pragma once

#include <argp.h>

// For argp callbacks: reads WIDTHxHEIGHT, or one number for both, or exits naming the option.
void option_size(const struct argp_state *state, const char *option, const char *text, int low,
                 int high, int *width, int *height);
