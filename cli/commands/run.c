#include "cli/ingesting.h"
#include "cli/scoring.h"
#include "cli/training.h"
#include "pipeline/refresh.h"

#include <stdlib.h>

typedef struct {
    IngestRequest ingest;
    TrainRequest train;
} Options;

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    (void)value;
    Options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->train;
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

// This command's result is the report, so what cit-ingest prints as its own is a message here.
static int ingest_as_a_step(const IngestRequest *request, CommonOptions common)
{
    FILE *results = stdout;
    stdout = stderr;
    common.json = false;
    const int status = ingest_and_report(request, common);
    stdout = results;
    return status;
}

static int print_report(Db *db, Dataset *dataset, const EvalRequest *request, bool json)
{
    static const char *const keys[] = {"subset", "class", NULL};
    Error error;
    g_autoptr(Evaluation) evaluation = evaluate(db, dataset, request, terminal_progress(), &error);
    if (!evaluation)
        return command_failed(&error);
    g_autoptr(Report) report =
        report_new(evaluation, (ReportOptions){keys, .bands = true, .intervals = true});
    if (json)
        print_report_json(report);
    else
        report_print(report, stdout);
    return EXIT_SUCCESS;
}

static int train_and_report(const TrainRequest *request, const CommonOptions *common)
{
    Progress *progress = terminal_progress();
    Error error;
    g_autoptr(Db) db = db_open(common->db, DB_EXISTING, &error);
    g_autoptr(Dataset) dataset = db ? refresh_snapshot(db, progress, &error) : NULL;
    g_autoptr(Training) training =
        dataset ? training_start(db, dataset, request, progress, &error) : NULL;
    if (!training)
        return command_failed(&error);
    TrainingOutcome outcome;
    const int status = train_until_stopped(training, common, &outcome);
    if (status != EXIT_SUCCESS)
        return status;
    progress_note(progress, "Weights: %s\n", outcome.weights);
    return print_report(db, dataset, &(EvalRequest){outcome.run, .device = request->device},
                        common->json);
}

static int run(int argc, char **argv)
{
    static const struct argp parser = {
        .parser = parse,
        .children = TRAINING_OPTIONS,
        .args_doc = "PHOTOS...",
        .doc = "Ingest labelled photos, tag and split them, train a detector, and report on it by "
               "occlusion. Run again, it keeps the split and trains a new run.\v"
               "Example:\n"
               "  cit-run photos/ --minutes 10",
    };
    Options options = {0};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    Error error;
    if (!training_check(&options.train, &error))
        return command_failed(&error);
    const int status = ingest_as_a_step(&options.ingest, common);
    return status == EXIT_SUCCESS ? train_and_report(&options.train, &common) : status;
}

const Command run_command = {"run", 10, "Go from labelled photos to a detector and its report",
                             run};
