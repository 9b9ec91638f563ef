// The one program behind every command: `cit ingest` and `cit-ingest` are the same.
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void print_usage(FILE *to)
{
    fputs("Usage: cit COMMAND [OPTION...]\n"
          "From orchard photos and LabelImg files to a trained fruit detector and its report.\n\n",
          to);
    qsort(commands, G_N_ELEMENTS(commands) - 1, sizeof(const Command *), by_order);
    for (const Command **command = commands; *command; command++)
        fprintf(to, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExample:\n"
          "  cit ingest photos/ && cit split --ratio 7:2:1 && cit train &&\n"
          "    cit report --by-occlusion\n"
          "`cit COMMAND --help` explains a command.\n",
          to);
}

static int run(const char *name, int argc, char **argv)
{
    for (const Command **command = commands; *command; command++) {
        if (!g_str_equal(name, (*command)->name))
            continue;
        static char title[32];
        g_snprintf(title, sizeof title, "cit-%s", name);
        argv[0] = program_invocation_name = program_invocation_short_name = title;
        return (*command)->run(argc, argv);
    }
    fprintf(stderr, "cit: '%s' is not a command; `cit --help` lists them\n", name);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int status = EXIT_SUCCESS;
    if (g_str_has_prefix(program_invocation_short_name, "cit-")) {
        status = run(program_invocation_short_name + strlen("cit-"), argc, argv);
    } else if (argc < 2) {
        print_usage(stderr);
        status = EXIT_USAGE;
    } else if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
    } else {
        status = run(argv[1], argc - 1, argv + 1);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("cit: cannot write the results");
        return EXIT_FAILURE;
    }
    return status;
}
