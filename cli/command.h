// What every command shares: its entry in the table, common options, and how it ends.
#pragma once

#include "base/error.h"
#include "base/progress.h"

#include <argp.h>

// Each file cli/commands/NAME.c defines `const Command NAME_command`; the build lists them.
typedef struct {
    const char *name;
    int order; // its place in `cit --help`, which follows the workflow
    const char *summary;
    int (*run)(int argc, char **argv); // returns the exit status
} Command;

enum { EXIT_USAGE = 2 };

// Runs the command under the name cit-NAME, and returns its exit status.
int command_run(const Command *command, int argc, char **argv);

// Flushes the results, and turns `status` into a failure if they could not be written.
int command_finish(int status);

// Which of the common options a command takes.
enum { TAKES_DB = 1, TAKES_JSON = 2, TAKES_STRICT = 4 };

typedef struct {
    const char *db; // --db, else CIT_DB, else cit.db
    bool db_given;  // by --db
    bool json, strict;
} CommonOptions;

// Parses the command's own options into `input`, and the common ones. Exits on wrong usage.
// The command's option keys must be below 1000.
CommonOptions command_parse(const struct argp *parser, int takes, int argc, char **argv,
                            void *input);

// For argp callbacks: the option's value, or an exit that names the option and its range.
long option_integer(const struct argp_state *state, const char *option, const char *text, long low,
                    long high);
double option_number(const struct argp_state *state, const char *option, const char *text,
                     double low, double high);
// Refuses an empty value, and the next option taken for a value that was left out.
const char *option_path(const struct argp_state *state, const char *option, const char *text);
// The index of `text`, in any letter case, in the NULL-terminated `choices`.
int option_choice(const struct argp_state *state, const char *option, const char *text,
                  const char *const *choices);

// Prints the error and returns its exit status.
int command_failed(const Error *error);

// Progress on stderr: a bar with the time left on a terminal, plain lines elsewhere.
Progress *terminal_progress(void);
