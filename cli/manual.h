// Man pages on stdout, from the same tables as --help.
#pragma once

#include "cli/command.h"

// cit-NAME(1). `parser` is the root that argp was given, with the common options in it.
void manual_print_command(const Command *command, const struct argp *parser);

// cit(1). `doc` is laid out as argp's, and `commands` ends with NULL.
void manual_print_overview(const char *doc, const Command *const *commands);
