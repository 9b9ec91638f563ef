#include "base/paths.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/scoring_options.h"
#include "dataset/open.h"
#include "experiment/import/import_results.h"
#include "experiment/runs/runs.h"
#include "reports/scores_json.h"

#include <stdlib.h>

enum { KEY_DETECTIONS = 256, KEY_COCO, KEY_CLASSES, KEY_NAME };

typedef struct {
    EvalRequest request;
    ImportRequest import;
} Options;

static void check_options(const struct argp_state *state, const Options *options)
{
    const ImportRequest *import = &options->import;
    const EvalRequest *request = &options->request;
    if (!import->results && (import->truth || import->classes || import->name))
        argp_error(state,
                   "--coco, --classes and --name go with --detections; --run picks a stored run");
    if (!import->results)
        return;
    if (request->model.run || request->model.weights || request->device || request->precision)
        argp_error(state, "--detections are scored as they are, so they take no --run, --weights, "
                          "--device or --precision; --name names them");
    if (!g_file_test(import->results, G_FILE_TEST_EXISTS))
        argp_failure(state, EXIT_FAILURE, 0, "%s: no such file or folder; check --detections",
                     import->results);
    if (import->truth && g_file_test(import->results, G_FILE_TEST_IS_DIR))
        argp_error(state, "--coco names the ids of a COCO file; for a folder of YOLO's text files, "
                          "--classes names their classes");
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    ImportRequest *import = &options->import;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->request;
        return 0;
    case KEY_DETECTIONS:
        import->results = value;
        return 0;
    case KEY_COCO:
        import->truth = value;
        return 0;
    case KEY_CLASSES:
        import->classes = value;
        return 0;
    case KEY_NAME:
        import->name = value;
        return 0;
    case ARGP_KEY_ARG:
        argp_error(state, "say what '%s' is: --run NAME, --weights FILE or --detections PATH",
                   value);
        return 0;
    case ARGP_KEY_END:
        check_options(state, options);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

// `path` may be ".", or end in a slash.
static char *name_after(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return path_stem(whole);
}

static bool score(Options options, const CommonOptions *common, Error *error)
{
    ImportRequest *import = &options.import;
    g_autofree char *stem = import->results ? name_after(import->results) : NULL;
    if (import->results) {
        options.request.model.run = import->name = import->name ? import->name : stem;
        if (!run_check_name(import->name, error))
            return false;
    }
    Progress *progress = terminal_progress();
    g_autoptr(Db) db = dataset_open(common->db, progress, error);
    g_autoptr(Dataset) dataset =
        db ? dataset_load(db, LOAD_QUICK_ESTIMATES, progress, error) : NULL;
    if (!dataset)
        return false;
    if (import->results && !results_import(db, dataset, import, progress, error))
        return false;
    g_autoptr(Evaluation) evaluation = evaluate(db, dataset, &options.request, progress, error);
    if (!evaluation)
        return false;
    g_autoptr(Report) report = report_new(evaluation, (ReportOptions){0});
    g_autoptr(Document) document = report_document(report);
    if (common->json)
        json_print_line(scores_json(report));
    else
        document_print(document, stdout);
    return true;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"detections", KEY_DETECTIONS, "PATH", 0,
         "Import another detector's results: a COCO file, Ultralytics' predictions.json, or a "
         "folder of YOLO's text files",
         0},
        {"coco", KEY_COCO, "TRUTH", 0, "The COCO annotation file that gives their ids names", 0},
        {"classes", KEY_CLASSES, "FILE", 0,
         "The classes.txt or data.yaml that names YOLO's classes", 0},
        {"name", KEY_NAME, "NAME", 0, "The run that they become (default: PATH's stem)", 0},
        {0},
    };
    static const struct argp_child children[] = {{.argp = &SCORING_PARSER}, {0}};
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .doc = "Score a run, or a weights file, against the dataset's labels.\v"
               "Examples:\n"
               "  cit-eval\n"
               "  cit-eval --detections results.json --coco test.json --name yolov8n\n"
               "  cit-eval --detections predict/labels --classes data.yaml --name yolov5s",
    };
    Options options = {0};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    Error error;
    return score(options, &common, &error) ? EXIT_SUCCESS : command_failed(&error);
}

const Command eval_command = {"eval", 60, "Score a run, or another detector's results", run};
