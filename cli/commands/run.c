#include "base/paths.h"
#include "cli/ingesting.h"
#include "cli/reporting.h"
#include "cli/stop.h"
#include "cli/training.h"
#include "dataset/open.h"
#include "experiment/runs/folder.h"
#include "experiment/runs/runs.h"
#include "experiment/runs/samples.h"

#include <stdlib.h>

enum { KEY_LABELS = 256 };

typedef struct {
    IngestRequest ingest;
    GPtrArray *labels;
    TrainRequest train;
    Forms forms;
} Options;

static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->train;
        state->child_inputs[1] = &options->forms;
        return 0;
    case KEY_LABELS:
        g_ptr_array_add(options->labels, value);
        return 0;
    case ARGP_KEY_END:
        g_ptr_array_add(options->labels, NULL);
        options->ingest.labels = (const char *const *)options->labels->pdata;
        return 0;
    case ARGP_KEY_ARGS:
        options->ingest.photos = (const char *const *)state->argv + state->next;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the folder of photos and their LabelImg files");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int train_and_report(const TrainRequest *request, Forms forms, const CommonOptions *common)
{
    static const char *const keys[] = {"subset", "class", NULL};
    Progress *progress = terminal_progress();
    Error error;
    g_autoptr(Db) db = db_open(common->db, DB_EXISTING, &error);
    g_autoptr(Dataset) dataset = db && forms_check_against(&forms, db, &error)
                                     ? dataset_load(db, LOAD_ESTIMATES, progress, &error)
                                     : NULL;
    g_autoptr(Training) training =
        dataset ? training_start(db, dataset, request, progress, &error) : NULL;
    if (!training)
        return command_failed(&error);
    TrainingOutcome outcome;
    const int status = train_until_stopped(training, common, &outcome);
    if (status != EXIT_SUCCESS)
        return status;
    progress_note(progress, "Weights: %s\n", outcome.weights);
    g_autofree char *folder = run_folder(db, outcome.run),
                    *page = path_join(folder, RUN_REPORT_FILE);
    forms.html = forms.html ? forms.html : page;
    g_autoptr(Split) split = split_load(dataset, 0, &error);
    if (!split)
        return command_failed(&error);
    const EvalRequest scoring = {.model.run = outcome.run,
                                 .device = request->device,
                                 .has_part = true,
                                 .part = part_to_score(split)};
    const bool ok =
        report_run(db, dataset, &scoring, (ReportOptions){keys, .bands = true, .intervals = true},
                   false, &forms, &error);
    return ok ? EXIT_SUCCESS : command_failed(&error);
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"labels", KEY_LABELS, "PATH", 0, "A folder or file of labels kept apart from the photos",
         0},
        {0},
    };
    const struct argp_child children[] = {{.argp = training_parser()}, {.argp = &FORM_PARSER}, {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "PHOTOS...",
        .doc = "Ingest labelled photos, tag and split them, train a detector, and report on it by "
               "occlusion, in the terminal and in runs/NAME/report.html. Run again, it keeps the "
               "split and trains a new run. For another split than 7:2:1, use cit-ingest and "
               "cit-split first.\v"
               "Example:\n"
               "  cit-run photos/ --minutes 10",
    };
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    Options options = {.labels = labels};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    stop_watch();
    Error error;
    if (!training_check(&options.train, &error) || !forms_settle(&options.forms, &common, &error))
        return command_failed(&error);
    // This command's result is the report, so what cit-ingest prints as its own is a message here.
    const int status = ingest_and_report(
        &options.ingest, (CommonOptions){.db = common.db, .strict = common.strict}, stderr);
    return status == EXIT_SUCCESS ? train_and_report(&options.train, options.forms, &common)
                                  : status;
}

const Command run_command = {"run", 10, "Go from labelled photos to a detector and its report",
                             run};
