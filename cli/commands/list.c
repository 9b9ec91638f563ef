#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/json.h"
#include "dataset/load.h"
#include "formats/table.h"

#include <stdlib.h>

enum { KEY_PATHS = 256, KEY_CSV };

typedef struct {
    PhotoFilter filter;
    bool paths, csv;
} Options;

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    (void)value;
    Options *options = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &options->filter;
    else if (key == KEY_PATHS)
        options->paths = true;
    else if (key == KEY_CSV)
        options->csv = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"paths", KEY_PATHS, NULL, 0, "Print only the paths, as they open from this folder", 0},
            {"csv", KEY_CSV, NULL, 0, "Print the table as CSV", 0},
            {0}},
    .parser = parse,
    .children = FILTER_OPTIONS,
    .doc = "List the dataset's photos; with --json, a line for each, with its boxes and tags."
           "\vExample:\n  cit-list --split test --subset severe-occlusion",
};

static const char *subset_name(const Photo *photo)
{
    return photo->subset == SUBSET_NONE ? NULL : SUBSET_NAMES[photo->subset];
}

static const char *part_name(const Split *split, const Photo *photo)
{
    const Part part = part_of(split, photo);
    return part == PART_NONE ? NULL : PART_NAMES[part];
}

static void print_table(const Split *split, const GPtrArray *photos, bool csv)
{
    g_autoptr(Table) table = table_new();
    const char *const titles[] = {"path",  "width",  "height", "boxes",
                                  "state", "subset", "split",  "reason"};
    bool reasons = csv;
    for (guint i = 0; i < photos->len; i++)
        reasons |= ((const Photo *)photos->pdata[i])->reason != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(titles) - !reasons; i++)
        table_column(table, titles[i], i >= 1 && i <= 3 ? ALIGN_RIGHT : ALIGN_LEFT);
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        table_text(table, photo->path);
        table_number(table, photo->width ? (double)photo->width : NAN, 0);
        table_number(table, photo->height ? (double)photo->height : NAN, 0);
        table_number(table, photo->revision ? (double)photo->fruit_count : NAN, 0);
        table_text(table, STATE_NAMES[photo->state]);
        table_text(table, subset_name(photo));
        table_text(table, part_name(split, photo));
        if (reasons)
            table_text(table, photo->reason);
    }
    (csv ? table_print_csv : table_print)(table, stdout);
}

// The lines are put together by hand: a tree of Jansson values for every box takes ten times as
// long.

static void add_text(GString *line, const char *before, const char *text)
{
    json_append_text(g_string_append(line, before), text);
}

// To four decimals, without trailing zeros. The value is not negative.
static void add_number(GString *line, const char *before, double value)
{
    g_string_append(line, before);
    if (isnan(value)) {
        g_string_append(line, "null");
        return;
    }
    char digits[32], *end = digits + sizeof digits, *first = end;
    int64_t rest = (int64_t)(value * 1e4 + 0.5);
    for (int place = -4; rest || place <= 0; place++, rest /= 10) {
        if (place == 0 && first != end)
            *--first = '.';
        if (place >= 0 || rest % 10 || first != end)
            *--first = (char)('0' + rest % 10);
    }
    g_string_append_len(line, first, end - first);
}

static void add_corners(GString *line, Box box)
{
    add_number(line, "\"xmin\": ", box.xmin);
    add_number(line, ", \"ymin\": ", box.ymin);
    add_number(line, ", \"xmax\": ", box.xmax);
    add_number(line, ", \"ymax\": ", box.ymax);
}

static void add_fruit(GString *line, const Fruit *fruit, const GPtrArray *openings)
{
    g_string_append(line, openings->pdata[fruit->class_index]);
    add_corners(g_string_append(line, ", "), fruit->box);
    g_string_append(line, fruit->difficult ? ", \"difficult\": true" : ", \"difficult\": false");
    add_number(line, ", \"occlusion\": ", fruit_fraction(fruit, FRACTION_OCCLUSION));
    add_number(line, ", \"overlap\": ", fruit_fraction(fruit, FRACTION_OVERLAP));
    add_number(line, ", \"behind\": ", fruit_fraction(fruit, FRACTION_BEHIND));
    add_number(line, ", \"score\": ", fruit->score > 0 ? fruit->score : NAN);
    add_number(line, ", \"id\": ", (double)fruit->id);
    g_string_append_c(line, '}');
}

static char *photo_line(const Split *split, const Photo *photo, const GPtrArray *openings)
{
    const int fold = placement_of(split, photo)->fold;
    GString *line = g_string_sized_new(512 + 192 * (gsize)photo->fruit_count);
    add_text(line, "{\"path\": ", photo->path);
    add_number(line, ", \"id\": ", (double)photo->id);
    add_number(line, ", \"width\": ", photo->width ? (double)photo->width : NAN);
    add_number(line, ", \"height\": ", photo->height ? (double)photo->height : NAN);
    add_text(line, ", \"state\": ", STATE_NAMES[photo->state]);
    add_text(line, ", \"reason\": ", photo->reason);
    add_text(line, ", \"subset\": ", subset_name(photo));
    add_text(line, ", \"split\": ", part_name(split, photo));
    add_number(line, ", \"fold\": ", fold ? (double)fold : NAN);
    add_text(line, ", \"labels\": ", photo->label_path);
    add_number(line, ", \"sharpness\": ", photo->width ? photo->quality.sharpness : NAN);
    g_string_append(line, ", \"tags\": {");
    for (int i = 0; i < photo->tag_count; i++) {
        add_text(line, i ? ", " : "", photo->tags[i].key);
        add_text(line, ": ", photo->tags[i].value);
    }
    g_string_append(line, "}, \"boxes\": [");
    for (int i = 0; i < photo->fruit_count; i++)
        add_fruit(i ? g_string_append(line, ", ") : line, &photo->fruit[i], openings);
    g_string_append(line, "], \"ignored\": [");
    for (int i = 0; i < photo->ignored_count; i++) {
        add_corners(g_string_append(line, i ? ", {" : "{"), photo->ignored[i]);
        g_string_append_c(line, '}');
    }
    return g_string_free(g_string_append(line, "]}\n"), FALSE);
}

static void print_json(const Split *split, const GPtrArray *photos)
{
    g_autoptr(GPtrArray) openings = g_ptr_array_new_with_free_func(g_free); // of a box, by class
    for (const char *const *class = split->dataset->classes; *class; class ++) {
        GString *opening = g_string_new(NULL);
        add_text(opening, "{\"class\": ", *class);
        g_ptr_array_add(openings, g_string_free(opening, FALSE));
    }
    for (guint i = 0; i < photos->len; i++) {
        g_autofree char *line = photo_line(split, photos->pdata[i], openings);
        fputs(line, stdout);
    }
}

// Only picking by subset is worth a wait for the occlusion estimator, and only for the photos that
// pass the other filters.
static bool choose_depth(Db *db, const Options *options, LoadDepth *depth, Error *error)
{
    PhotoFilter others = options->filter;
    others.subsets = 0;
    const LoadDepth for_others = others.classes ? LOAD_LABELS : LOAD_PHOTOS;
    *depth = options->paths && !options->filter.subsets ? for_others : LOAD_QUICK_ESTIMATES;
    if (!options->filter.subsets)
        return true;
    g_autoptr(Dataset) dataset = dataset_load(db, for_others, NULL, error);
    g_autoptr(Split) split = dataset ? split_load(dataset, 0, error) : NULL;
    g_autoptr(GPtrArray) photos = split ? photo_filter_apply(&others, split, error) : NULL;
    for (guint i = 0; photos && i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        if (photo->revision)
            *depth =
                MAX(*depth, photo->state == STATE_LABELLED ? LOAD_LABELLED_SUBSETS : LOAD_SUBSETS);
    }
    return photos != NULL;
}

static int list(const Options *options, CommonOptions common)
{
    Error error;
    if (common.json + options->paths + options->csv > 1) {
        error_set(&error, ERROR_USAGE, "give only one of --json, --csv and --paths");
        return command_failed(&error);
    }
    g_autoptr(Db) db = db_open(common.db, DB_EXISTING, &error);
    LoadDepth depth;
    if (!db || !choose_depth(db, options, &depth, &error))
        return command_failed(&error);
    g_autoptr(Dataset) dataset = dataset_load(db, depth, terminal_progress(), &error);
    g_autoptr(Split) split = dataset ? split_load(dataset, 0, &error) : NULL;
    g_autoptr(GPtrArray) photos =
        split ? photo_filter_apply(&options->filter, split, &error) : NULL;
    if (!photos)
        return command_failed(&error);
    dataset_note_unestimated(dataset, terminal_progress());
    if (photos->len == 0)
        progress_note(terminal_progress(), "%s",
                      options->filter.parts && !split->id
                          ? "The dataset has no split yet; `cit-split` makes one."
                          : "No photo fits; `cit-status` says what the dataset holds.");
    if (common.json)
        print_json(split, photos);
    else if (options->paths)
        for (guint i = 0; i < photos->len; i++)
            puts(((const Photo *)photos->pdata[i])->file);
    else
        print_table(split, photos, options->csv);
    return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    Options options = {0};
    const int status =
        list(&options, command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options));
    photo_filter_clear(&options.filter);
    return status;
}

const Command list_command = {"list", 24, "List photos by state, subset, part, class or tag", run};
