#include "cli/reporting.h"
#include "cli/scoring_options.h"
#include "dataset/open.h"
#include "occlusion/given.h"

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
    for (guint i = 0; i < keys->len; i++)
        if (g_ascii_strcasecmp(keys->pdata[i], key) == 0)
            return;
    g_ptr_array_add(keys, (char *)key);
}

static void settle(const struct argp_state *state, Options *options)
{
    GPtrArray *keys = options->keys, *compared = options->compared;
    const ModelChoice *model = &options->request.model;
    const Forms *forms = &options->forms;
    if (compared->len && options->errors)
        argp_error(state, "--errors explains one run, and does not go with --compare");
    if (compared->len && model->weights)
        argp_error(state, "--compare takes runs; score --weights alone");
    if (options->errors && forms->csv && !forms_illustrated(forms) &&
        (keys->len || options->report.bands))
        argp_error(state,
                   "--errors --csv is one table, by subset; ask for other rows without --errors");
    if (compared->len && model->run)
        g_ptr_array_insert(compared, 0, (char *)model->run);
    if (keys->len == 0 && compared->len == 0)
        add_key(keys, "class");
    g_ptr_array_add(keys, NULL);
    options->report.keys = (const char *const *)keys->pdata;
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
        if (field_titled(value).kind == FIELD_FRACTION)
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
            argp_error(state,
                       "say what '%s' is: --run NAME, --weights FILE or --html FILE; for --csv and "
                       "the like, write >FILE",
                       value);
        g_ptr_array_add(options->compared, value);
        return 0;
    case KEY_SEED:
        options->report.seed = option_integer(state, "--seed", value, 0, G_MAXLONG);
        return 0;
    case ARGP_KEY_END:
        settle(state, options);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

// Estimating occlusion is the slowest step, so only a report that shows it waits for that.
static Dataset *snapshot_for(const Options *options, Db *db, Error *error)
{
    const bool shows_fractions = options->report.bands ||
                                 report_keys_have_subset(options->report.keys) || options->errors ||
                                 (forms_illustrated(&options->forms) && !options->compared->len);
    Progress *progress = terminal_progress();
    g_autoptr(Dataset) dataset =
        dataset_load(db, shows_fractions ? LOAD_ESTIMATES : LOAD_QUICK_ESTIMATES, progress, error);
    return dataset && report_check_keys(dataset, options->report.keys, error)
               ? g_steal_pointer(&dataset)
               : NULL;
}

static bool report_one(Db *db, const Options *options, Error *error)
{
    g_autoptr(Run) exists = model_choose_run(db, &options->request.model, error);
    g_autoptr(Dataset) dataset = exists ? snapshot_for(options, db, error) : NULL;
    return dataset && report_run(db, dataset, &options->request, options->report, options->errors,
                                 &options->forms, error);
}

static bool compare(Db *db, const Options *options, Error *error)
{
    g_ptr_array_add(options->compared, NULL);
    g_auto(RunSelection) selection = run_selection_new();
    if (!run_selection_add_named(&selection, db, (const char *const *)options->compared->pdata,
                                 error))
        return false;
    g_autoptr(Dataset) dataset = snapshot_for(options, db, error);
    return dataset && compare_runs(db, dataset, &selection, "Comparison", &options->request,
                                   options->report, &options->forms, error);
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"by-occlusion", KEY_BY_OCCLUSION, NULL, 0,
         "Rows for each subset and class, and scores by how hidden each fruit is", 0},
        {"by", KEY_BY, "KEY", 0,
         "Rows for each class (the default), subset, size, folder, or value of any tag. Repeat it "
         "for more rows, or cross keys with a comma. occlusion, overlap or behind adds scores by "
         "each fruit's fractions",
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
               "  cit-report --compare yolov8n run-1 --latex >table2.tex\n"
               "  cit-report --by-occlusion --methods",
    };
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) compared = g_ptr_array_new();
    Options options = {.report.intervals = true, .keys = keys, .compared = compared};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    Error error;
    g_autoptr(Db) db = forms_settle(&options.forms, &common, &error)
                           ? dataset_open(common.db, terminal_progress(), &error)
                           : NULL;
    if (!db || !forms_check_against(&options.forms, db, &error))
        return command_failed(&error);
    const bool ok =
        compared->len ? compare(db, &options, &error) : report_one(db, &options, &error);
    return ok ? EXIT_SUCCESS : command_failed(&error);
}

const Command report_command = {"report", 70,
                                "Break a run's scores down by occlusion, class or tag", run};
