#include "dataset/export/export.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/json.h"
#include "cli/model_options.h"
#include "cli/size_option.h"
#include "dataset/open.h"
#include "formats/table.h"
#include "model/onnx/export.h"

#include <stdlib.h>

enum { KEY_FORMAT = 256, KEY_OUT, KEY_SIZE, KEY_FOLD, KEY_RAW };
enum { NO_FORMAT = -1, FORMAT_ONNX = EXPORT_COCO + 1, SMALLEST_SIDE = 16, LARGEST_SIDE = 16000 };

static const char *const format_names[] = {"voc", "yolo", "coco", "onnx", NULL};

typedef struct {
    int format;
    const char *out;
    ModelChoice model;
    ExportRequest dataset;
    OnnxOptions onnx;
} Options;

static void settle(Options *options, const struct argp_state *state)
{
    ExportRequest *dataset = &options->dataset;
    const PhotoFilter *filter = &dataset->filter;
    const ModelChoice *model = &options->model;
    if (options->format == NO_FORMAT || !options->out)
        argp_error(state, "give both --format voc|yolo|coco|onnx and --out PATH");
    if (options->format != FORMAT_ONNX) {
        if (model->weights || model->run || model->has_threshold || options->onnx.raw)
            argp_error(state, "--weights, --run, --conf and --raw go with --format onnx");
        if (g_regex_match_simple("\\.(json|xml|yaml|zip)$", options->out,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0))
            argp_error(state,
                       "an export is a folder of photos and labels, not one file like %s; "
                       "give --out a folder's name",
                       options->out);
        dataset->format = options->format;
        dataset->folder = options->out;
        return;
    }
    if (dataset->fold || filter->states || filter->subsets || filter->parts || filter->classes ||
        filter->tags)
        argp_error(state, "--format onnx writes the model, so it takes no filter or --fold");
    if (g_str_has_suffix(options->out, "/") || g_file_test(options->out, G_FILE_TEST_IS_DIR))
        argp_error(state, "with onnx, --out takes a file, such as fruit.onnx, not '%s'",
                   options->out);
    if (dataset->width && !options->onnx.raw)
        argp_error(state, "the file takes photos of any shape: give --size one number, the longer "
                          "side, or add --raw");
    options->onnx.width = MAX(dataset->width, dataset->long_side);
    options->onnx.height = MAX(dataset->height, dataset->long_side);
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    ExportRequest *request = &options->dataset;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->filter;
        state->child_inputs[1] = &options->model;
        return 0;
    case KEY_FORMAT:
        options->format = option_choice(state, "--format", value, format_names);
        return 0;
    case KEY_OUT:
        options->out = option_path(state, "--out", value);
        return 0;
    case KEY_SIZE:
        option_size(state, "--size", value, SMALLEST_SIDE, LARGEST_SIDE, &request->width,
                    &request->height);
        request->long_side = value[strspn(value, "0123456789")] ? 0 : request->width;
        if (request->long_side)
            request->width = request->height = 0;
        return 0;
    case KEY_FOLD:
        request->fold = (int)option_integer(state, "--fold", value, 1, G_MAXINT);
        return 0;
    case KEY_RAW:
        options->onnx.raw = true;
        return 0;
    case ARGP_KEY_END:
        settle(options, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void print_json(const ExportRequest *request, const ExportSummary *summary)
{
    json_t *parts = json_object();
    for (int part = 0; part < EXPORT_PARTS; part++)
        json_object_set_new(
            parts, EXPORT_PART_NAMES[part],
            json_pack("{si si}", "photos", summary->photos[part], "fruit", summary->boxes[part]));
    json_print_line(json_pack("{ss so so}", "format", format_names[request->format], "out",
                              json_text(request->folder), "parts", parts));
}

static void print_text(const ExportRequest *request, const ExportSummary *summary)
{
    g_autoptr(Table) table = table_new();
    table_column(table, "part", ALIGN_LEFT);
    table_column(table, "photos", ALIGN_RIGHT);
    table_column(table, "fruit", ALIGN_RIGHT);
    for (int part = 0; part < EXPORT_PARTS; part++) {
        if (!summary->photos[part])
            continue;
        table_text(table, EXPORT_PART_NAMES[part]);
        table_format(table, "%d", summary->photos[part]);
        table_format(table, "%d", summary->boxes[part]);
    }
    printf("Exported to %s as %s:\n", request->folder, format_names[request->format]);
    table_print(table, stdout);
}

static bool write_dataset(const ExportRequest *request, const CommonOptions *common, Error *error)
{
    ExportSummary summary;
    Progress *progress = terminal_progress();
    g_autoptr(Db) db = dataset_open(common->db, progress, error);
    if (!db || !export_dataset(db, request, &summary, progress, error))
        return false;
    (common->json ? print_json : print_text)(request, &summary);
    return true;
}

static bool write_model(const Options *options, const CommonOptions *common, Error *error)
{
    g_auto(ChosenModel) chosen = {0};
    if (!model_of_options(common, &options->model, &chosen, error))
        return false;
    OnnxOptions onnx = options->onnx;
    onnx.threshold = chosen.threshold;
    if (!model_export_onnx(chosen.model, onnx, options->out, error))
        return false;
    if (common->json)
        json_print_line(json_pack("{ss so so}", "format", "onnx", "out", json_text(options->out),
                                  "weights", json_text(chosen.name)));
    else
        printf("Exported %s to %s: %s.\n", chosen.name, options->out,
               options->onnx.raw ? "\"images\" in, \"guesses\" out"
                                 : "\"photo\" in; \"boxes\", \"scores\" and \"classes\" out");
    return true;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"format", KEY_FORMAT, "NAME", 0, "voc, yolo or coco for the dataset; onnx for the model",
         0},
        {"out", KEY_OUT, "PATH", 0,
         "A new or empty folder, a new file for onnx, or an earlier export to replace", 0},
        {"size", KEY_SIZE, "WxH", 0,
         "Scale every photo to this size; one number sets the longer side and keeps the shape", 0},
        {"resize", 0, NULL, OPTION_ALIAS, NULL, 0},
        {"fold", KEY_FOLD, "N", 0, "Make this fold val, and the other folds train", 0},
        {"raw", KEY_RAW, NULL, 0,
         "For onnx, the bare network, for inputs of --size: no scaling, padding or suppression", 0},
        {0},
    };
    const struct argp_child children[] = {
        FILTER_OPTIONS[0],
        {&MODEL_PARSER, 0, "For onnx (with no run, the built-in starter model):", 2},
        {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .doc = "Write the labelled photos with their split, or the model, as another tool reads "
               "them.\v"
               "Examples:\n"
               "  cit-export --format yolo --out for-yolo --size 1280x720\n"
               "  cit-export --format coco --out hard --split test --subset severe-occlusion\n"
               "  cit-export --format onnx --out fruit.onnx",
    };
    Options options = {.format = NO_FORMAT};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    G_GNUC_UNUSED g_auto(PhotoFilter) filter_to_clear = options.dataset.filter;
    Error error;
    const bool ok = options.format == FORMAT_ONNX
                        ? write_model(&options, &common, &error)
                        : write_dataset(&options.dataset, &common, &error);
    return ok ? EXIT_SUCCESS : command_failed(&error);
}

const Command export_command = {
    "export", 90, "Write the dataset as VOC, YOLO or COCO, or the model as ONNX", run};
