#include "experiment/study.h"
#include "base/words.h"
#include "cli/reporting.h"
#include "cli/stop.h"
#include "cli/training.h"
#include "dataset/open.h"
#include "db/runs.h"

#include <stdlib.h>

enum { KEY_SEEDS = 256, KEY_FOLDS };
enum { MOST_SEEDS = 100 };

typedef struct {
    StudyRequest study;
    Forms forms;
} Options;

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    StudyRequest *study = &options->study;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &study->train;
        state->child_inputs[1] = &options->forms;
        return 0;
    case KEY_SEEDS:
        study->seeds = (int)option_integer(state, "--seeds", value, 1, MOST_SEEDS);
        return 0;
    case KEY_FOLDS:
        study->folds = true;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num)
            argp_error(state, "name one study, without '%s'", value);
        study->kind = option_choice(state, "the study", value, STUDY_NAMES);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the study: subsets, ablation or repeats");
        return 0;
    case ARGP_KEY_END:
        study->train.name = study->train.name ? study->train.name : STUDY_NAMES[study->kind];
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
        progress_note(progress, "Study %s, run %u of %u: %s of %s.", run->study, i + 1, runs->len,
                      counted(run->steps, "step"), counted(run->batch, "photo"));
        const TrainRequest request = {
            .subset = SUBSET_NONE, .name = run->name, .device = device, .resume = true};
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

static bool compare_arms(Db *db, const Dataset *dataset, const StudyRequest *study,
                         const Forms *forms, Error *error)
{
    const char *const keys[] = {study->kind == STUDY_SUBSETS ? "subset" : NULL, NULL};
    g_auto(RunSelection) selection = run_selection_new();
    g_autofree char *title = g_strconcat("Study ", study->train.name, NULL);
    g_autoptr(GPtrArray) trained = runs_of_study(db, study->train.name, error);
    return trained && run_selection_add_study(&selection, trained, true, error) &&
           compare_runs(db, dataset, &selection, title,
                        &(EvalRequest){.device = study->train.device},
                        (ReportOptions){keys, .intervals = true}, forms, error);
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"seeds", KEY_SEEDS, "N", 0,
         "Repeat each run with N seeds, for a mean and a spread (default: 1, or 3 for repeats)", 0},
        {"folds", KEY_FOLDS, NULL, 0, "Repeat each run on every fold of the split", 0},
        {0},
    };
    static const struct argp_child children[] = {
        {.argp = &STUDY_TRAINING_PARSER}, {.argp = &FORM_PARSER}, {0}};
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "subsets|ablation|repeats",
        .doc = "Train several runs alike, for the same number of steps, and compare them on test. "
               "`subsets` trains on all of train and on each subset, and scores each on each. "
               "`ablation` is the paper's Table 4. `repeats` shows how much one training varies. "
               "If it is stopped, the same command goes on.\v"
               "Examples:\n"
               "  cit-study subsets --epochs 30\n"
               "  cit-study ablation --epochs 30 --seeds 3 --latex >table4.tex",
    };
    Options options = {0};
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
    g_autoptr(GPtrArray) runs =
        dataset ? study_prepare(db, dataset, study, progress, &error) : NULL;
    if (!runs)
        return command_failed(&error);
    const int status = train_all(db, dataset, runs, study->train.device, &common);
    if (status != EXIT_SUCCESS)
        return status;
    return compare_arms(db, dataset, study, &options.forms, &error) ? EXIT_SUCCESS
                                                                    : command_failed(&error);
}

const Command study_command = {"study", 75,
                               "Train and compare runs: by subset, ablation, seed or fold", run};
