#include "experiment/study/study.h"
#include "base/words.h"
#include "cli/reporting.h"
#include "cli/setting_options.h"
#include "cli/stop.h"
#include "cli/study_progress.h"
#include "cli/study_training.h"
#include "dataset/open.h"
#include "experiment/cluster/worker.h"

#include <stdlib.h>

enum { KEY_VARY = 256, KEY_SEEDS, KEY_FOLDS, KEY_NAME, KEY_OUT, KEY_STATUS, KEY_WORKER };
enum { MOST_SEEDS = 100 };

typedef struct {
    StudyRequest study;
    StudyPlace place;
    Forms forms;
    bool status;
    const char *worker; // the folder of the run that this process is to train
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
        state->child_inputs[2] = &options->place;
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
    case KEY_STATUS:
        options->status = true;
        return 0;
    case KEY_WORKER:
        options->worker = value;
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
        if (!study->name && !options->worker)
            argp_error(state, "name the study: subsets, ablation or repeats; or give --vary");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int work(const char *folder, const char *device)
{
    Error error;
    const WorkerEnd end =
        worker_train(folder, device, stop_watch_as_worker(WORKER_TIME_SIGNAL), &error);
    if (end == WORKER_FAILED || end == WORKER_NO_DEVICE) {
        error_prefix(&error, folder);
        command_failed(&error);
    }
    return (int)end;
}

static int show_status(const char *study, const CommonOptions *common)
{
    Error error;
    g_auto(StudyState) state = {0};
    g_autoptr(Db) db = db_open(common->db, DB_EXISTING, &error);
    if (!db || !study_state_read(db, study, &state, terminal_progress(), &error))
        return command_failed(&error);
    if (common->json)
        study_progress_print_json(&state);
    else
        study_progress_print(&state, stdout);
    return EXIT_SUCCESS;
}

static bool compare_arms(const Dataset *dataset, const GPtrArray *runs, const Options *options,
                         Error *error)
{
    const Run *first = runs->pdata[0];
    const bool by_subset = g_str_equal(first->study_kind, STUDY_NAMES[STUDY_SUBSETS]);
    const char *const keys[] = {by_subset ? "subset" : NULL, NULL};
    g_auto(RunSelection) selection = run_selection_new();
    g_autofree char *title = g_strconcat("Study ", first->study, NULL);
    // A login node has none of the jobs' GPUs, and one of several may have been given up.
    const char *device = options->place.device;
    const bool any_device =
        device &&
        (strchr(device, ',') || (options->place.slurm && g_ascii_strcasecmp(device, "cpu") != 0));
    // Folds share no val.
    const bool on_val = g_str_equal(first->study_kind, STUDY_NAMES[STUDY_SETTINGS]) &&
                        !first->fold && !isnan(first->outcome.map50);
    g_autofree char *word = shell_word(first->study);
    if (on_val)
        progress_note(terminal_progress(),
                      "A setting must not be chosen on test, so these scores are on val. "
                      "`cit-report --compare %s` gives those on test.",
                      word);
    const EvalRequest request = {
        .has_part = on_val, .part = PART_VAL, .device = any_device ? NULL : device};
    return run_selection_add_study(&selection, runs, true, error) &&
           compare_runs(dataset->db, dataset, &selection, title, &request,
                        (ReportOptions){keys, .bands = true, .intervals = true}, &options->forms,
                        error);
}

static int carry_out(Options *options, const CommonOptions *common)
{
    const StudyRequest *study = &options->study;
    Progress *progress = terminal_progress();
    Error error;
    stop_watch();
    if (!study_check(study, &error) || !forms_settle(&options->forms, common, &error) ||
        (options->place.slurm && !slurm_check(options->place.sbatch, &error)))
        return command_failed(&error);
    g_autoptr(Db) db = dataset_open(common->db, progress, &error);
    g_autoptr(Dataset) dataset = db && forms_check_against(&options->forms, db, &error)
                                     ? dataset_load(db, LOAD_ESTIMATES, progress, &error)
                                     : NULL;
    if (!dataset || !study_prepare(dataset, study, progress, &error))
        return command_failed(&error);
    g_auto(StudyState) state = {0};
    const int status = study_train(dataset, study->name, &options->place, &state);
    if (status == EXIT_SUCCESS && state.live && common->json)
        study_progress_print_json(&state);
    if (status != EXIT_SUCCESS || state.live)
        return status;
    return compare_arms(dataset, state.runs, options, &error) ? EXIT_SUCCESS
                                                              : command_failed(&error);
}

// argp would mix what follows -- with the study's kind. Returns how many words come before it.
static int part_at_dashes(int argc, char **argv, char ***after)
{
    for (int i = 1; i < argc; i++) {
        if (g_str_equal(argv[i], "--")) {
            *after = argv + i + 1;
            return i;
        }
    }
    return argc;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"vary", KEY_VARY, "NAME=A,B", 0,
         "Train with each of these values of a setting; given again, with every combination", 0},
        {"name", KEY_NAME, "NAME", 0, "The study's name (default: its kind, and what it varies)",
         0},
        {"status", KEY_STATUS, NULL, 0, "Only show how far its runs have come", 0},
        {"worker", KEY_WORKER, "FOLDER", OPTION_HIDDEN, NULL, 0},
        {"out", KEY_OUT, "FILE", OPTION_HIDDEN, NULL, 0},
        {"seeds", KEY_SEEDS, "N", 0,
         "Repeat each run with N seeds, for a mean and a spread (default: 1, or 3 for repeats)", 0},
        {"folds", KEY_FOLDS, NULL, 0, "Repeat each run on every fold of the split", 0},
        {0},
    };
    const struct argp_child children[] = {{.argp = settings_parser(true)},
                                          {.argp = &FORM_PARSER},
                                          {.argp = &STUDY_PLACE_PARSER},
                                          {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "[subsets|ablation|repeats] [-- SBATCH-OPTION...]",
        .doc = "Train several runs alike, for the same number of steps, and compare them on test. "
               "`subsets` trains on all of train and on each subset, and scores each on each. "
               "`ablation` is the paper's Table 4. `repeats` shows how much one training varies. "
               "--vary alone tries settings, and compares them on val. "
               "If it is stopped, the same command goes on.\v"
               "Examples:\n"
               "  cit-study subsets --epochs 30\n"
               "  cit-study --vary lr=0.0003,0.001,0.003 --seeds 3\n"
               "  cit-study ablation --epochs 30 --seeds 3 --latex >table4.tex\n"
               "  cit-study ablation --seeds 3 --slurm -- --gpus=1 -c 8 --time=4:00:00",
    };
    g_autoptr(GArray) variations = g_array_new(FALSE, FALSE, sizeof(Arm));
    Options options = {.study = {.kind = STUDY_SETTINGS, .variations = variations}};
    const int own = part_at_dashes(argc, argv, &options.place.sbatch);
    const CommonOptions common = command_parse(&parser, TAKES_DB | TAKES_JSON, own, argv, &options);
    if (options.worker)
        return work(options.worker, options.place.device);
    return options.status ? show_status(options.study.name, &common) : carry_out(&options, &common);
}

const Command study_command = {"study", 75,
                               "Train and compare runs: by subset, ablation, setting or seed", run};
