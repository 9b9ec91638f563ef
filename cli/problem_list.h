// Problems as the user reads them: each finding once, with a count and examples.
#pragma once

#include "dataset/check/problems.h"

#include <stdio.h>

// Prints `count` problems of one kind, each line after `indent`; with `all`, a line for each.
// Returns how many of their files it left unnamed.
int print_problems(FILE *to, const char *indent, const Problem *problems, int count, bool all);
