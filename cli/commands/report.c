#include "annotate/given.h"
#include "cli/reporting.h"
#include "cli/scoring.h"
#include "pipeline/refresh.h"

#include <stdlib.h>

enum { KEY_BY_OCCLUSION = 256, KEY_BY, KEY_ERRORS, KEY_COMPARE, KEY_SEED };

typedef struct {
    EvalRequest request;
    ReportOptions report;
    GPtrArray *keys, *compared;
    Forms forms;
    bool errors;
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
        state->child_inputs[1] = &options->forms;
        return 0;
    case KEY_BY_OCCLUSION:
        add_key(options->keys, "subset");
        add_key(options->keys, "class");
        options->report.bands = true;
        return 0;
    case KEY_BY:
        if (field_titled(value).kind == FIELD_SHARE)
            options->report.bands = true;
        else
            add_key(options->keys, value);
        return 0;
    case KEY_ERRORS:
        options->errors = true;
        return 0;
    case KEY_COMPARE:
    case ARGP_KEY_ARG:
        if (key == ARGP_KEY_ARG && options->compared->len == 0)
            argp_error(state, "to report on a run, give --run %s", value);
        g_ptr_array_add(options->compared, value);
        return 0;
    case KEY_SEED:
        options->report.seed = option_integer(state, "--seed", value, 0, G_MAXLONG);
        return 0;
    case ARGP_KEY_END:
        if (options->compared->len && options->errors)
            argp_error(state, "--errors explains one run, and does not go with --compare");
        if (options->compared->len && options->request.run)
            g_ptr_array_insert(options->compared, 0, (char *)options->request.run);
        if (options->keys->len == 0 && options->compared->len == 0)
            add_key(options->keys, "class");
        g_ptr_array_add(options->keys, NULL);
        options->report.keys = (const char *const *)options->keys->pdata;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool compare(Db *db, Dataset *dataset, const Options *options, Error *error)
{
    g_ptr_array_add(options->compared, NULL);
    g_auto(Lineup) lineup = lineup_new();
    return lineup_add_named(&lineup, db, (const char *const *)options->compared->pdata, error) &&
           compare_runs(db, dataset, &lineup, "Comparison", &options->request, options->report,
                        &options->forms, error);
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"by-occlusion", KEY_BY_OCCLUSION, NULL, 0,
         "Rows for each subset and class, then recall by how hidden each fruit is", 0},
        {"by", KEY_BY, "KEY", 0,
         "Rows for each class (the default), subset, size, folder, or value of any tag. Repeat it "
         "for more rows, or cross keys with a comma. occlusion, overlap or behind adds recall by "
         "each fruit's shares",
         0},
        {"errors", KEY_ERRORS, NULL, 0,
         "Also print why it fails: errors by kind, count error, confusion, the worst photos and "
         "likely labelling misses",
         0},
        {"compare", KEY_COMPARE, "RUN...", 0,
         "Set runs or studies side by side, with intervals on their differences. A+B+C is the mean "
         "of repeated runs",
         0},
        {"seed", KEY_SEED, "N", 0, "For the resampling behind the intervals (default: 0)", 0},
        {0},
    };
    static const struct argp_child children[] = {
        {.argp = &SCORING_PARSER}, {.argp = &FORM_PARSER}, {0}};
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .doc = "Show where a run succeeds and fails, with intervals, scoring it first if need be.\v"
               "Examples:\n"
               "  cit-report --by-occlusion --html report.html\n"
               "  cit-report --by weather,class --csv >weather.csv\n"
               "  cit-report --compare yolov8n run-1 --latex >table2.tex",
    };
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) compared = g_ptr_array_new();
    Options options = {.report.intervals = true, .keys = keys, .compared = compared};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    Progress *progress = terminal_progress();
    Error error;
    options.forms.json = common.json;
    g_autoptr(Db) db =
        forms_check(&options.forms, &error) ? refresh_open(common.db, progress, &error) : NULL;
    g_autoptr(Dataset) dataset = db ? refresh_snapshot(db, progress, &error) : NULL;
    if (!dataset || !report_check_keys(dataset, options.report.keys, &error))
        return command_failed(&error);
    const bool ok = compared->len ? compare(db, dataset, &options, &error)
                                  : report_run(db, dataset, &options.request, options.report,
                                               options.errors, &options.forms, &error);
    return ok ? EXIT_SUCCESS : command_failed(&error);
}

const Command report_command = {"report", 70,
                                "Break a run's scores down by occlusion, class or tag", run};
