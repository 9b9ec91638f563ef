#include "dataset/tag.h"
#include "base/note_limit.h"
#include "base/paths.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/tag_summary.h"
#include "dataset/open.h"
#include "formats/csv.h"
#include "occlusion/folders.h"
#include "occlusion/picture_files.h"
#include "occlusion/request.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KEY_FROM = 256,
    KEY_SET,
    KEY_CSV,
    KEY_EXPLAIN,
    KEY_SHEET,
    KEY_HIDDEN_FROM,
    KEY_SEVERE_ABOVE,
    KEY_SEVERE_FRACTION
};

typedef struct {
    TagRequest request;
    GPtrArray *paths;
    PhotoFilter filter;
    const char *explain, *sheet;
    bool csv;
} Options;

static double option_fraction(const struct argp_state *state, const char *option, const char *text)
{
    double fraction = 0;
    bool percent = false;
    const bool is_number = csv_number(text, &fraction, &percent);
    fraction /= percent || fraction > 1 ? 100 : 1;
    if (!is_number || fraction <= 0 || fraction >= 1)
        argp_error(state, "%s takes a fraction between 0 and 1, such as 0.6 or 60%%, not '%s'",
                   option, text);
    return fraction;
}

static void add_assignment(const struct argp_state *state, const char *text, GArray *assignments)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    Error error;
    TagAssignment assignment;
    if (g_strv_length(sides) < 2)
        argp_error(state, "--set takes KEY=VALUE, such as weather=rain, not '%s'", text);
    else if (!assignment_parse(sides[0], sides[1], &assignment, &error))
        argp_error(state, "--set: %s", error.message);
    else
        g_array_append_val(assignments, assignment);
}

static bool picks_photos(const Options *options)
{
    const PhotoFilter *filter = &options->filter;
    return options->paths->len || filter->states || filter->subsets || filter->parts ||
           filter->classes || filter->tags;
}

static void check_options(const struct argp_state *state, const Options *options)
{
    const TagRequest *request = &options->request;
    const char *only_path = options->paths->len == 1 ? options->paths->pdata[0] : "";
    if (g_ascii_strcasecmp(path_extension(only_path), "csv") == 0)
        argp_error(state, "a table is read with --from %s, and printed with --csv", only_path);
    if (strchr(only_path, '=') && !g_file_test(only_path, G_FILE_TEST_EXISTS))
        argp_error(state, "a value is given with --set %s", only_path);
    if (options->explain && (options->csv || picks_photos(options)))
        argp_error(state, "--explain takes one photo, without --csv, other paths or filters");
    if (request->tables->len && !request->assignments->len && picks_photos(options))
        argp_error(state, "--from takes every row of its file; paths and filters go with --set");
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    TagRequest *request = &options->request;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->filter;
        return 0;
    case KEY_FROM:
        g_ptr_array_add(request->tables, value);
        return 0;
    case KEY_SET:
        add_assignment(state, value, request->assignments);
        return 0;
    case KEY_CSV:
        options->csv = true;
        return 0;
    case KEY_EXPLAIN:
        if (options->explain)
            argp_error(state, "--explain takes one photo; run it once for each");
        options->explain = value;
        return 0;
    case KEY_SHEET:
        if (!is_picture_name(value))
            argp_error(state, "--sheet takes a file that ends in .jpg or .png, not '%s'", value);
        options->sheet = value;
        return 0;
    case KEY_HIDDEN_FROM:
        request->hidden_from = option_fraction(state, "--hidden-from", value);
        return 0;
    case KEY_SEVERE_ABOVE:
        request->severe_above = option_fraction(state, "--severe-above", value);
        return 0;
    case KEY_SEVERE_FRACTION:
        request->severe_fraction = option_fraction(state, "--severe-fraction", value);
        return 0;
    case ARGP_KEY_ARG:
        g_ptr_array_add(options->paths, value);
        return 0;
    case ARGP_KEY_END:
        check_options(state, options);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

// Better known before the estimates than after them.
static bool check_files(const Options *options, Error *error)
{
    const GPtrArray *tables = options->request.tables;
    for (guint i = 0; i < tables->len; i++)
        if (access(tables->pdata[i], R_OK) != 0)
            return fail(error, "%s: %s; `cit-tag --csv` prints a table to fill in",
                        (const char *)tables->pdata[i], g_strerror(errno));
    return !options->sheet || tag_check_picture_path(options->sheet, error);
}

static void note_folders(const Dataset *dataset)
{
    g_autoptr(GPtrArray) folders = folders_that_sort_nothing(dataset);
    LimitedNotes notes = {.progress = terminal_progress()};
    for (guint i = 0; i < folders->len; i++)
        limited_note(&notes,
                     "%s: its name gives its photos no subset, so they go by their fractions; "
                     "`cit-tag --set subset=NAME FOLDER` gives one",
                     (const char *)folders->pdata[i]);
    limited_notes_end(&notes);
}

static bool explain(const Db *db, const Dataset *dataset, const Photo *photo, bool json,
                    Error *error)
{
    g_autofree char *drawing = tag_write_explanation(db, photo, dataset->settings, error);
    if (drawing)
        tag_print_explanation(photo, dataset, drawing, json);
    return drawing;
}

static bool tag(const Options *options, const CommonOptions *common, TagChanges *changes,
                Error *error)
{
    if (options->csv && common->json)
        return fail_usage(error, "choose one of --csv and --json");
    if (!check_files(options, error))
        return false;
    Progress *progress = terminal_progress();
    g_autoptr(Db) db = dataset_open(common->db, progress, error);
    if (!db || (options->sheet && !tag_check_sheet_place(db, options->sheet, error)))
        return false;
    const PhotoChoice choice = {options->explain, options->paths, options->filter};
    g_auto(TagOutcome) outcome = {0};
    if (!tag_run(db, &options->request, &choice, &outcome, progress, error))
        return false;
    const Dataset *dataset = outcome.dataset;
    const GPtrArray *picked = outcome.photos;
    *changes = outcome.changes;
    if (options->sheet) {
        if (!tag_write_sheet(options->sheet, picked, dataset->settings, progress, error))
            return false;
        progress_note(progress, "Wrote %s.", options->sheet);
    }
    const bool gives = tag_request_gives_values(&options->request);
    if (gives && !options->csv && !common->json)
        tag_print_changes(changes, options->request.tables->len);
    if (options->explain)
        return explain(db, dataset, picked->pdata[0], common->json, error);
    note_folders(dataset);
    if (options->csv)
        tag_print_csv(picked, dataset);
    else if (common->json)
        tag_print_json(picked, dataset, changes);
    else
        tag_print_text(picked, outcome.split, gives);
    return true;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"from", KEY_FROM, "CSV", 0,
         "Take people's values from a table with the column photo, and any of occlusion, overlap, "
         "subset and tags; xmin, ymin, xmax and ymax name one fruit, and " WITHDRAWAL
         " takes a value back",
         0},
        {"set", KEY_SET, "KEY=VALUE", 0,
         "Give a tag, a subset or every fruit's fraction to the photos under PATH that pass the "
         "filters; an empty VALUE takes it back",
         0},
        {"csv", KEY_CSV, NULL, 0, "Print a row for each fruit, to fill in for --from", 0},
        {"explain", KEY_EXPLAIN, "PHOTO", 0,
         "Draw the fractions on this photo, and say which rule chose its subset", 0},
        {"sheet", KEY_SHEET, "FILE", 0,
         "Write a contact sheet of fruit by estimated occlusion, as .jpg or .png", 0},
        {0, 0, NULL, 0, "Thresholds, which are kept with the dataset:", 1},
        {"hidden-from", KEY_HIDDEN_FROM, "FRACTION", 0,
         "A fruit is occluded or overlapped from this fraction (10%)", 0},
        {"severe-above", KEY_SEVERE_ABOVE, "FRACTION", 0, "And severely so above this (60%)", 0},
        {"severe-fraction", KEY_SEVERE_FRACTION, "FRACTION", 0,
         "A photo is severely occluded if more than this part of its occluded fruit are (30%)", 0},
        {0},
    };
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = FILTER_OPTIONS,
        .args_doc = "[PATH...]",
        .doc = "Estimate how much of each fruit is behind leaves and other fruit, take people's "
               "values, and sort the photos into subsets. A person's value always wins.\v"
               "Examples:\n"
               "  cit-tag --sheet check.jpg\n"
               "  cit-tag --explain photos/IMG_0042.jpg\n"
               "  cit-tag --from values.csv\n"
               "  cit-tag --set weather=rain photos/day2",
    };
    g_autoptr(GPtrArray) tables = g_ptr_array_new(), paths = g_ptr_array_new();
    g_autoptr(GArray) assignments = g_array_new(FALSE, FALSE, sizeof(TagAssignment));
    Options options = {.request = {.tables = tables, .assignments = assignments}, .paths = paths};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    G_GNUC_UNUSED g_auto(PhotoFilter) filter_to_clear = options.filter;
    Error error;
    TagChanges changes = {0};
    if (!tag(&options, &common, &changes, &error))
        return command_failed(&error);
    const bool skipped = changes.skipped_rows || changes.skipped_columns;
    return common.strict && skipped ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command tag_command = {"tag", 30, "Tag occlusion and overlap, and sort photos into subsets",
                             run};
