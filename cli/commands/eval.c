#include "base/paths.h"
#include "cli/command.h"
#include "cli/scoring.h"
#include "pipeline/refresh.h"
#include "pipeline/scoring/import_results.h"

#include <stdlib.h>

enum { KEY_DETECTIONS = 256, KEY_COCO, KEY_CLASSES, KEY_NAME };

typedef struct {
    EvalRequest request;
    ImportRequest import;
} Options;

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
    case ARGP_KEY_END:
        if (import->results && g_file_test(import->results, G_FILE_TEST_IS_DIR)
                ? import->truth != NULL
                : !import->results != !import->truth || import->classes)
            argp_error(state, "--detections takes a COCO file, with --coco to name its ids, or a "
                              "folder of YOLO's text files, with --classes to name their classes");
        if (import->results ? options->request.run : import->name)
            argp_error(state, "--run picks a stored run, and --name names imported --detections");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"detections", KEY_DETECTIONS, "PATH", 0,
         "Import another detector's results: a COCO file, or a folder of YOLO's text files", 0},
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
        .doc = "Score a run against the dataset's labels.\v"
               "Examples:\n"
               "  cit-eval\n"
               "  cit-eval --detections results.json --coco test.json --name yolov8n\n"
               "  cit-eval --detections predict/labels --classes data.yaml --name yolov5s",
    };
    Options options = {0};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    Progress *progress = terminal_progress();
    Error error;
    g_autoptr(Db) db = refresh_open(common.db, progress, &error);
    g_autoptr(Dataset) dataset = db ? refresh_snapshot(db, progress, &error) : NULL;
    if (!dataset)
        return command_failed(&error);
    g_autofree char *base =
        options.import.results ? g_path_get_basename(options.import.results) : NULL;
    g_autofree char *stem = base ? path_stem(base) : NULL;
    if (options.import.results) {
        options.request.run = options.import.name =
            options.import.name ? options.import.name : stem;
        if (!results_import(db, dataset, &options.import, progress, &error))
            return command_failed(&error);
    }
    g_autoptr(Evaluation) evaluation = evaluate(db, dataset, &options.request, progress, &error);
    if (!evaluation)
        return command_failed(&error);
    g_autoptr(Report) report = report_new(evaluation, (ReportOptions){0});
    g_autoptr(Document) document = report_document(report);
    if (common.json)
        print_scores_json(report);
    else
        document_print(document, stdout);
    return EXIT_SUCCESS;
}

const Command eval_command = {"eval", 60, "Score a run, or another detector's results", run};
