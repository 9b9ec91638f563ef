#include "cli/command.h"

#include "base/version.h"
#include "cli/manual.h"

#include <errno.h>
#include <stdlib.h>

enum { KEY_DB = 1000, KEY_JSON, KEY_STRICT, KEY_ROFF };

// This gives every command its --version.
const char *argp_program_version = "cit " CIT_VERSION;

static const Command *running;
static int running_takes;

int command_run(const Command *command, int argc, char **argv)
{
    static char title[32];
    g_snprintf(title, sizeof title, "cit-%s", command->name);
    argv[0] = program_invocation_name = program_invocation_short_name = title;
    running = command;
    return command->run(argc, argv);
}

int command_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("cit: cannot write the results");
    return EXIT_FAILURE;
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse_common(int key, char *value, struct argp_state *state)
{
    CommonOptions *common = state->input;
    switch (key) {
    case KEY_DB:
        if (!*value)
            argp_error(state, "--db takes the dataset's file, such as cit.db");
        common->db = value;
        common->db_given = true;
        return 0;
    case ARGP_KEY_ARG: // one that the command's own parser has declined
        if (g_file_test(value, G_FILE_TEST_IS_DIR) && running_takes & TAKES_DB)
            argp_error(state,
                       "'%s' is not expected: this works on the dataset, which `cit-ingest FOLDER` "
                       "fills",
                       value);
        argp_error(state, "'%s' is not expected here", value);
        return 0;
    case KEY_JSON:
        common->json = true;
        return 0;
    case KEY_STRICT:
        common->strict = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

typedef struct {
    struct argp parser; // its children are the command's options and the common ones
    void *input;
    CommonOptions common;
} Root;

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse_root(int key, char *value, struct argp_state *state)
{
    (void)value;
    Root *root = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = root->input;
        state->child_inputs[1] = &root->common;
        return 0;
    case 'h':
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        return 0;
    case KEY_ROFF:
        manual_print_command(running, &root->parser);
        exit(command_finish(EXIT_SUCCESS));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

CommonOptions command_parse(const struct argp *parser, int takes, int argc, char **argv,
                            void *input)
{
    // In the order of the TAKES_ bits.
    static const struct argp_option all[] = {
        {"db", KEY_DB, "FILE", 0, "The dataset (default: $CIT_DB, else cit.db)", 0},
        {"json", KEY_JSON, NULL, 0, "Print the results as JSON", 0},
        {"strict", KEY_STRICT, NULL, 0, "Exit with 1 if anything was set aside or is wrong", 0},
    };
    struct argp_option taken[G_N_ELEMENTS(all) + 1] = {0};
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(all); i++)
        if (takes & (1 << i))
            taken[count++] = all[i];

    static const struct argp_option hidden[] = {
        {NULL, 'h', NULL, OPTION_HIDDEN, NULL, 0},
        {"roff", KEY_ROFF, NULL, OPTION_HIDDEN, "Print the man page", 0},
        {0},
    };
    running_takes = takes;
    const char *db = getenv("CIT_DB");
    const struct argp common_parser = {.options = taken, .parser = parse_common};
    const struct argp_child children[] = {{.argp = parser}, {.argp = &common_parser}, {0}};
    Root root = {.parser = {.options = hidden, .parser = parse_root, .children = children},
                 .input = input,
                 .common.db = db && *db ? db : "cit.db"};
    argp_err_exit_status = EXIT_USAGE;
    argp_parse(&root.parser, argc, argv, 0, NULL, &root);
    return root.common;
}

long option_integer(const struct argp_state *state, const char *option, const char *text, long low,
                    long high)
{
    gint64 value = low;
    if (!g_ascii_string_to_signed(text, 10, low, high, &value, NULL))
        argp_error(state, "%s takes a whole number from %ld to %ld, not '%s'", option, low, high,
                   text);
    return value;
}

double option_number(const struct argp_state *state, const char *option, const char *text,
                     double low, double high)
{
    char *end = NULL;
    const double value = g_ascii_strtod(text, &end);
    if (end == text || *end || !(value >= low && value <= high))
        argp_error(state, "%s takes a number from %.10g to %.10g, not '%s'", option, low, high,
                   text);
    return value;
}

const char *option_path(const struct argp_state *state, const char *option, const char *text)
{
    if (!*text || *text == '-')
        argp_error(state, "%s takes a path, not '%s'", option, text);
    return text;
}

int option_choice(const struct argp_state *state, const char *option, const char *text,
                  const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(text, choices[i]) == 0)
            return i;
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    argp_error(state, "%s takes one of %s, not '%s'", option, all, text);
    return 0;
}

int command_failed(const Error *error)
{
    progress_note(terminal_progress(), "%s: %s", program_invocation_short_name, error->message);
    return error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
