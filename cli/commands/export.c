#include "pipeline/export.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/json.h"
#include "cli/size_option.h"
#include "pipeline/refresh.h"
#include "reports/table.h"

#include <stdlib.h>

enum { KEY_FORMAT = 256, KEY_OUT, KEY_SIZE, KEY_FOLD };
enum { NO_FORMAT = -1, SMALLEST_SIDE = 16, LARGEST_SIDE = 16000 };

static const char *const format_names[] = {"voc", "yolo", "coco", NULL};

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    ExportRequest *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->filter;
        return 0;
    case KEY_FORMAT:
        request->format = option_choice(state, "--format", value, format_names);
        return 0;
    case KEY_OUT:
        request->folder = value;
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
    case ARGP_KEY_END:
        if (request->format == (ExportFormat)NO_FORMAT || !request->folder || !*request->folder)
            argp_error(state, "give both --format voc|yolo|coco and --out DIR");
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

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"format", KEY_FORMAT, "NAME", 0, "voc, yolo or coco", 0},
        {"out", KEY_OUT, "DIR", 0, "A new or empty folder, or an earlier export to replace", 0},
        {"size", KEY_SIZE, "WxH", 0,
         "Scale every photo to this size; one number sets the longer side and keeps the shape", 0},
        {"resize", 0, NULL, OPTION_ALIAS, NULL, 0},
        {"fold", KEY_FOLD, "N", 0, "Make this fold val, and the other folds train", 0},
        {0},
    };
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = FILTER_OPTIONS,
        .doc = "Write the labelled photos, with their split, as another tool reads them.\v"
               "Examples:\n"
               "  cit-export --format yolo --out for-yolo --size 1280x720\n"
               "  cit-export --format coco --out hard --split test --subset severe-occlusion",
    };
    ExportRequest request = {.format = (ExportFormat)NO_FORMAT};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &request);
    G_GNUC_UNUSED g_auto(PhotoFilter) filter_to_clear = request.filter;
    Error error;
    ExportSummary summary;
    Progress *progress = terminal_progress();
    g_autoptr(Db) db = refresh_open(common.db, progress, &error);
    g_autoptr(Dataset) dataset = db ? refresh_snapshot(db, progress, &error) : NULL;
    if (!dataset || !export_dataset(db, dataset, &request, &summary, progress, &error))
        return command_failed(&error);
    (common.json ? print_json : print_text)(&request, &summary);
    return EXIT_SUCCESS;
}

const Command export_command = {"export", 90, "Write the dataset as VOC, YOLO or COCO", run};
