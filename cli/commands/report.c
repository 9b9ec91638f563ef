#include "cli/command.h"
#include "cli/scoring.h"
#include "pipeline/refresh.h"

#include <stdlib.h>

enum { KEY_BY_OCCLUSION = 256, KEY_BY, KEY_CSV, KEY_SEED };

typedef struct {
    EvalRequest request;
    ReportOptions report;
    GPtrArray *keys;
    bool csv;
} Options;

static void add_key(GPtrArray *keys, const char *key)
{
    if (!g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL))
        g_ptr_array_add(keys, (char *)key);
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->request;
        return 0;
    case KEY_BY_OCCLUSION:
        add_key(options->keys, "subset");
        add_key(options->keys, "class");
        options->report.bands = true;
        return 0;
    case KEY_BY:
        add_key(options->keys, value);
        return 0;
    case KEY_CSV:
        options->csv = true;
        return 0;
    case KEY_SEED:
        options->report.seed = option_integer(state, "--seed", value, 0, G_MAXLONG);
        return 0;
    case ARGP_KEY_END:
        if (options->keys->len == 0)
            add_key(options->keys, "class");
        g_ptr_array_add(options->keys, NULL);
        options->report.keys = (const char *const *)options->keys->pdata;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"by-occlusion", KEY_BY_OCCLUSION, NULL, 0,
         "Rows for each subset and class, then recall by how hidden each fruit is", 0},
        {"by", KEY_BY, "KEY", 0,
         "Rows for each class (the default), subset, size, folder, or value of any tag. Repeat it "
         "for more rows, or cross keys with a comma",
         0},
        {"csv", KEY_CSV, NULL, 0, "Print the results as CSV", 0},
        {"seed", KEY_SEED, "N", 0, "For the resampling behind the intervals (default: 0)", 0},
        {0},
    };
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = SCORING_OPTIONS,
        .doc = "Show where a run succeeds and fails, with intervals, scoring it first if need be.\v"
               "Examples:\n"
               "  cit-report --by-occlusion\n"
               "  cit-report --by weather,class --csv >weather.csv",
    };
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    Options options = {.report.intervals = true, .keys = keys};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    Progress *progress = terminal_progress();
    Error error;
    if (common.json && options.csv) {
        error_set(&error, ERROR_USAGE, "choose one of --json and --csv");
        return command_failed(&error);
    }
    g_autoptr(Db) db = refresh_open(common.db, progress, &error);
    g_autoptr(Dataset) dataset = db ? refresh_snapshot(db, progress, &error) : NULL;
    if (!dataset || !report_check_keys(dataset, options.report.keys, &error))
        return command_failed(&error);
    g_autoptr(Evaluation) evaluation = evaluate(db, dataset, &options.request, progress, &error);
    if (!evaluation)
        return command_failed(&error);
    g_autoptr(Report) report = report_new(evaluation, options.report);
    if (common.json)
        print_report_json(report);
    else
        (options.csv ? report_print_csv : report_print)(report, stdout);
    return EXIT_SUCCESS;
}

const Command report_command = {"report", 70,
                                "Break a run's scores down by occlusion, class or tag", run};
