// The one program behind every command: `cit ingest` and `cit-ingest` are the same.
#include "base/crowding.h"
#include "base/threads.h"
#include "cli/command.h"
#include "cli/manual.h"
#include "db/db.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// EACH_COMMAND comes from cli/rules.mk, which lists cli/commands/.
#define COMMAND(name) extern const Command name##_command;
EACH_COMMAND
#undef COMMAND
#define COMMAND(name) &name##_command,
static const Command *commands[] = {EACH_COMMAND NULL};

static int by_order(const void *a, const void *b)
{
    return (*(const Command *const *)a)->order - (*(const Command *const *)b)->order;
}

#define DESCRIPTION                                                                                \
    "From orchard photos and LabelImg files to a trained fruit detector and its report."
#define EXAMPLE                                                                                    \
    "Example:\n"                                                                                   \
    "  cit ingest photos/ && cit split --ratio 7:2:1 && cit train &&\n"                            \
    "    cit report --by-occlusion"

static void print_usage(FILE *to)
{
    fputs("Usage: cit COMMAND [OPTION...]\n" DESCRIPTION "\n\n", to);
    for (const Command **command = commands; *command; command++)
        fprintf(to, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n" EXAMPLE "\n"
          "`cit COMMAND --help` explains a command, and `cit --version` names the release.\n",
          to);
}

static int run(const char *name, int argc, char **argv)
{
    for (const Command **command = commands; *command; command++)
        if (g_str_equal(name, (*command)->name))
            return command_run(*command, argc, argv);
    const char *advice =
        name[0] == '-' ? "options come after the command, and `cit --help` lists the commands"
        : g_file_test(name, G_FILE_TEST_IS_DIR)
            ? "`cit run FOLDER` trains on labelled photos, `cit prelabel FOLDER` starts on "
              "unlabelled ones, and `cit --help` lists the rest"
            : "`cit --help` lists them";
    fprintf(stderr, "cit: '%s' is not a command; %s\n", name, advice);
    return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
    if (g_str_has_prefix(program_invocation_short_name, "cit-"))
        return run(program_invocation_short_name + strlen("cit-"), argc, argv);
    qsort(commands, G_N_ELEMENTS(commands) - 1, sizeof(const Command *), by_order);
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const bool help =
        g_strv_contains((const char *[]){"--help", "-h", "-?", "help", NULL}, argv[1]);
    if (help && argc > 2)
        return run(argv[2], 2, (char *[]){NULL, (char[]){"--help"}, NULL});
    if (help)
        print_usage(stdout);
    else if (g_strv_contains((const char *[]){"--version", "-V", "version", NULL}, argv[1]))
        puts(argp_program_version);
    else if (g_str_equal(argv[1], "--roff"))
        manual_print_overview(DESCRIPTION "\v" EXAMPLE, commands);
    else
        return run(argv[1], argc - 1, argv + 1);
    return EXIT_SUCCESS;
}

// GLib would end the process with a trap, which looks like a fault of cit's.
static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (!strstr(message, "failed to allocate") && !strstr(message, "creating thread")) {
        g_log_default_handler(domain, level, message, data);
        return;
    }
    fprintf(stderr,
            "%s: out of memory or threads; raise this job's limits, or give it less to do\n",
            program_invocation_short_name);
    _exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
    g_log_writer_default_set_use_stderr(TRUE); // debugging messages must stay out of the results
    threads_fit_limits();
    crowding_allow();
    db_set_waiting(terminal_progress(), DB_PATIENCE_SECONDS);
    return command_finish(dispatch(argc, argv));
}
