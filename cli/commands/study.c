#include "experiment/study/study.h"
#include "base/words.h"
#include "cli/model_options.h"
#include "cli/reporting.h"
#include "cli/setting_options.h"
#include "cli/stop.h"
#include "cli/training.h"
#include "dataset/open.h"
#include "experiment/runs/runs.h"

#include <stdlib.h>

enum { KEY_VARY = 256, KEY_SEEDS, KEY_FOLDS, KEY_NAME, KEY_OUT };
enum { MOST_SEEDS = 100 };

typedef struct {
    StudyRequest study;
    const char *device;
    Forms forms;
} Options;

// Such as "ablation", "lr" or "repeats-lr-zoom". It is interned.
static const char *default_name(const StudyRequest *study)
{
    g_autoptr(GString) name =
        g_string_new(study->kind == STUDY_SETTINGS ? "" : STUDY_NAMES[study->kind]);
    for (SettingId id = 0; study->variations->len && id < SETTING_COUNT; id++)
        if (g_array_index(study->variations, Arm, 0).settings.values[id])
            g_string_append_printf(name, "%s%s", name->len ? "-" : "", SETTINGS[id].name);
    return name->len ? g_intern_string(name->str) : NULL;
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    StudyRequest *study = &options->study;
    Error error;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &study->settings;
        state->child_inputs[1] = &options->forms;
        state->child_inputs[2] = &options->device;
        return 0;
    case KEY_VARY:
        if (!variations_add(study->variations, value, &error))
            argp_error(state, "--vary: %s", error.message);
        return 0;
    case KEY_SEEDS:
        study->seeds = (int)option_integer(state, "--seeds", value, 1, MOST_SEEDS);
        return 0;
    case KEY_FOLDS:
        study->folds = true;
        return 0;
    case KEY_NAME:
        study->name = value;
        return 0;
    case KEY_OUT:
        argp_error(state, "a study has several weights, each in runs/; leave --out out");
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num)
            argp_error(state, "name one study, without '%s'", value);
        study->kind = option_choice(state, "the study", value, STUDY_NAMES);
        study->has_kind = true;
        return 0;
    case ARGP_KEY_END:
        study->name = study->name ? study->name : default_name(study);
        if (!study->name)
            argp_error(state, "name the study: subsets, ablation or repeats; or give --vary");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int train_all(Db *db, const Dataset *dataset, const GPtrArray *runs, const char *device,
                     const CommonOptions *common)
{
    Progress *progress = terminal_progress();
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (run->finished)
            continue;
        progress_note(progress, "Study %s, run %u of %u.", run->study, i + 1, runs->len);
        const TrainRequest request = {.name = run->name, .device = device, .resume = true};
        Error error;
        g_autoptr(Training) training = training_start(db, dataset, &request, progress, &error);
        TrainingOutcome outcome;
        const int status =
            training ? train_until_stopped(training, common, &outcome) : command_failed(&error);
        if (status != EXIT_SUCCESS)
            return status;
    }
    return EXIT_SUCCESS;
}

static bool compare_arms(const Dataset *dataset, const Options *options, Error *error)
{
    g_autoptr(GPtrArray) runs = study_runs(dataset->db, options->study.name, NULL, error);
    if (!runs)
        return false;
    const Run *first = runs->pdata[0];
    const bool by_subset = g_str_equal(first->study_kind, STUDY_NAMES[STUDY_SUBSETS]);
    const char *const keys[] = {by_subset ? "subset" : NULL, NULL};
    g_auto(RunSelection) selection = run_selection_new();
    g_autofree char *title = g_strconcat("Study ", first->study, NULL);
    return run_selection_add_study(&selection, runs, true, error) &&
           compare_runs(
               dataset->db, dataset, &selection, title, &(EvalRequest){.device = options->device},
               (ReportOptions){keys, .bands = true, .intervals = true}, &options->forms, error);
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"vary", KEY_VARY, "NAME=A,B", 0,
         "Train with each of these values of a setting; given again, with every combination", 0},
        {"name", KEY_NAME, "NAME", 0, "The study's name (default: its kind, and what it varies)",
         0},
        {"out", KEY_OUT, "FILE", OPTION_HIDDEN, NULL, 0},
        {"seeds", KEY_SEEDS, "N", 0,
         "Repeat each run with N seeds, for a mean and a spread (default: 1, or 3 for repeats)", 0},
        {"folds", KEY_FOLDS, NULL, 0, "Repeat each run on every fold of the split", 0},
        {0},
    };
    const struct argp_child children[] = {
        {.argp = settings_parser(true)}, {.argp = &FORM_PARSER}, {.argp = &DEVICE_PARSER}, {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "[subsets|ablation|repeats]",
        .doc = "Train several runs alike, for the same number of steps, and compare them on test. "
               "`subsets` trains on all of train and on each subset, and scores each on each. "
               "`ablation` is the paper's Table 4. `repeats` shows how much one training varies. "
               "If it is stopped, the same command goes on.\v"
               "Examples:\n"
               "  cit-study subsets --epochs 30\n"
               "  cit-study --vary lr=0.0003,0.001,0.003 --seeds 3\n"
               "  cit-study ablation --epochs 30 --seeds 3 --latex >table4.tex",
    };
    g_autoptr(GArray) variations = g_array_new(FALSE, FALSE, sizeof(Arm));
    Options options = {.study = {.kind = STUDY_SETTINGS, .variations = variations}};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    stop_watch();
    const StudyRequest *study = &options.study;
    Progress *progress = terminal_progress();
    Error error;
    if (!study_check(study, &error) || !forms_settle(&options.forms, &common, &error))
        return command_failed(&error);
    g_autoptr(Db) db = dataset_open(common.db, progress, &error);
    g_autoptr(Dataset) dataset = db && forms_check_against(&options.forms, db, &error)
                                     ? dataset_load(db, LOAD_ESTIMATES, progress, &error)
                                     : NULL;
    g_autoptr(GPtrArray) runs = dataset && study_prepare(dataset, study, progress, &error)
                                    ? study_runs(db, study->name, progress, &error)
                                    : NULL;
    if (!runs)
        return command_failed(&error);
    const int status = train_all(db, dataset, runs, options.device, &common);
    if (status != EXIT_SUCCESS)
        return status;
    return compare_arms(dataset, &options, &error) ? EXIT_SUCCESS : command_failed(&error);
}

const Command study_command = {"study", 75,
                               "Train and compare runs: by subset, ablation, seed or fold", run};
