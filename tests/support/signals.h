// Stops a command at a chosen moment.
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdio.h>

// Starts a command, and returns once it has printed `line` on stderr, with the command paused.
GPid start_until(const char *command, const char *line, FILE **messages);

// Returns the status as a shell gives it. `rest` receives what else it printed.
int end_with(GPid child, int signal_number, FILE *messages, char rest[static 4096]);
