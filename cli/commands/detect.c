#include "base/words.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/model_options.h"
#include "count/counts.h"
#include "count/drawings.h"
#include "ingest/scan.h"
#include "model/contents.h"

enum {
    KEY_DRAW = 256,
    KEY_HEATMAP,
    KEY_PRECISION,
    KEY_TILE,
    KEY_SIZE,
    KEY_THOROUGH,
    KEY_BY,
    KEY_CSV
};

typedef struct {
    char **paths;
    int path_count;
    ModelChoice model;
    const char *draw, *heatmap, *device;
    Precision precision;
    int tiling, size;
    CountsBy by;
    bool thorough, by_given, csv;
} Options;

static int parse_tiling(const struct argp_state *state, const char *value)
{
    if (g_ascii_isdigit(*value))
        return (int)option_integer(state, "--tile", value, SMALLEST_TILING, G_MAXUINT16);
    if (g_ascii_strcasecmp(value, "none") == 0)
        return TILING_NONE;
    if (g_ascii_strcasecmp(value, "auto") != 0)
        argp_error(state, "--tile takes a number of pixels, auto or none, not '%s'", value);
    return TILING_AUTO;
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    static const char *const groups[] = {[COUNTS_BY_PHOTO] = "photo",
                                         [COUNTS_BY_FOLDER] = "folder",
                                         [COUNTS_BY_CLASS] = "class",
                                         NULL};
    Options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->model;
        state->child_inputs[1] = &options->device;
        return 0;
    case KEY_DRAW:
        options->draw = option_path(state, "--draw", value);
        return 0;
    case KEY_HEATMAP:
        options->heatmap = option_path(state, "--heatmap", value);
        return 0;
    case KEY_PRECISION:
        options->precision = option_choice(state, "--precision", value, PRECISION_NAMES);
        return 0;
    case KEY_TILE:
        options->tiling = parse_tiling(state, value);
        return 0;
    case KEY_SIZE:
        options->size = (int)option_integer(state, "--size", value, SIDE_MULTIPLE, MAX_SIZE);
        return 0;
    case KEY_THOROUGH:
        options->thorough = true;
        return 0;
    case KEY_BY:
        options->by = option_choice(state, "--by", value, groups);
        options->by_given = true;
        return 0;
    case KEY_CSV:
        options->csv = true;
        return 0;
    case ARGP_KEY_ARGS:
        options->paths = state->argv + state->next;
        options->path_count = state->argc - state->next;
        return 0;
    case ARGP_KEY_END:
        if (options->path_count == 0)
            argp_error(state, "name the photos, or their folders");
        if (options->size && options->tiling != TILING_FIXED && options->tiling != TILING_NONE)
            argp_error(state, "--size and --tile both set the scale; choose one");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void print_json(const DetectedPhoto *photo, const ChosenModel *chosen,
                       const char *computed_in)
{
    json_print_line(json_pack(
        "{so si si so ss si so}", "path", json_text(photo->file), "width", photo->width, "height",
        photo->height, "weights", json_text(chosen->name), "computed_in", computed_in, "size",
        photo->size, "boxes", json_detections(photo->found, model_classes(chosen->model))));
}

static void print_counts(const Counts *counts, const ChosenModel *chosen, const char *computed_in,
                         const Options *options)
{
    if (options->csv) {
        counts_print_csv(counts, options->by, stdout);
        return;
    }
    printf("Fruit that %s finds with a score of %.12g or more, computed in %s.\n\n", chosen->name,
           chosen->threshold, computed_in);
    counts_print(counts, options->by, stdout);
    if (!options->by_given && counts_folders(counts) > 1) {
        putchar('\n');
        counts_print(counts, COUNTS_BY_FOLDER, stdout);
    }
}

// Returns how many photos could be read.
static guint print_results(const GArray *photos, const ChosenModel *chosen, const char *computed_in,
                           const Options *options, bool json)
{
    g_autoptr(Counts) counts = counts_new(model_classes(chosen->model));
    guint read = 0;
    for (guint i = 0; i < photos->len; i++) {
        const DetectedPhoto *photo = &g_array_index(photos, DetectedPhoto, i);
        read += photo->ok;
        if (photo->ok && json)
            print_json(photo, chosen, computed_in);
        else if (photo->ok)
            counts_add(counts, photo->file, photo->found);
    }
    if (!json && read)
        print_counts(counts, chosen, computed_in, options);
    return read;
}

static char *whole_path(const char *folder)
{
    char *real = realpath(folder, NULL);
    return real ? real : g_canonicalize_filename(folder, NULL);
}

static bool check_folders(const Options *options, const GPtrArray *files, Error *error)
{
    const char *draw = options->draw, *heatmap = options->heatmap;
    g_autofree char *first = draw ? whole_path(draw) : NULL;
    g_autofree char *second = heatmap ? whole_path(heatmap) : NULL;
    if (first && g_strcmp0(first, second) == 0)
        return fail_usage(error, "--draw and --heatmap each need a folder of their own");
    return (!draw || drawings_check(draw, files, error)) &&
           (!heatmap || drawings_check(heatmap, files, error));
}

static bool draw(Device *device, const ChosenModel *chosen, const GArray *photos,
                 const Options *options, Error *error)
{
    const Model *model = chosen->model;
    Progress *progress = terminal_progress();
    if (options->draw &&
        !drawings_write(options->draw, photos, NULL, model_classes(model), progress, error))
        return false;
    if (!options->heatmap)
        return true;
    g_autoptr(GArray) heatmaps =
        explain_photos(device, model, photos, chosen->threshold, progress, error);
    return heatmaps && drawings_write(options->heatmap, photos, heatmaps, model_classes(model),
                                      progress, error);
}

static bool detect(const Options *options, const CommonOptions *common, Error *error)
{
    if (common->json && (options->csv || options->by_given))
        return fail_usage(error, "--json gives each photo's boxes; it takes no --csv or --by");
    Progress *progress = terminal_progress();
    ScanRest rest;
    g_autoptr(GPtrArray) files = scan_photos_and_rest((const char *const *)options->paths,
                                                      options->path_count, &rest, progress, error);
    if (!files)
        return false;
    if (files->len == 0)
        return fail(error,
                    "%s: no photos that cit reads (" PHOTO_FORMATS
                    "); name photos, or a folder of them",
                    options->paths[0]);
    g_auto(ChosenModel) chosen = {0};
    if (!check_folders(options, files, error) ||
        !model_of_options(common, &options->model, &chosen, error))
        return false;
    const Model *model = chosen.model;
    const DetectOptions how = {DETECT_FOR_COUNTING, chosen.threshold, .size = options->size,
                               .tiling = options->tiling, .thorough = options->thorough};
    const double seconds = detect_files_cpu_seconds(model, files, how);
    g_autoptr(Device) device =
        device_open_for(seconds, options->device, options->precision, progress, error);
    if (!device)
        return false;
    const char *computed_in = detector_precision(device, model);
    if (g_str_equal(computed_in, "int8") && !model_has_ranges(model))
        progress_note(progress, "These weights have no ranges for int8, so it is calibrated on the "
                                "photos given, at a cost in accuracy that nobody has measured.");
    g_autoptr(GArray) photos = detect_files(device, model, files, how, progress, error);
    if (!photos)
        return false;
    const guint read = print_results(photos, &chosen, computed_in, options, common->json);
    if (!draw(device, &chosen, photos, options, error))
        return false;
    if (options->draw)
        progress_note(progress, "The drawings are in the folder %s", options->draw);
    if (options->heatmap)
        progress_note(progress, "The heat maps are in the folder %s", options->heatmap);
    const guint given = photos->len + (guint)rest.set_aside;
    if (read == 0 || (common->strict && read < given))
        return fail(error, "%u of %s could not be read", given - read, counted(given, "photo"));
    return true;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"by", KEY_BY, "KEY", 0, "A row for each photo, folder or class (default: photo)", 0},
        {"csv", KEY_CSV, NULL, 0, "Print the counts as CSV", 0},
        {"tile", KEY_TILE, "PX", 0,
         "Cut photos into tiles of this side; none takes each whole (default: auto, which finds "
         "the scales that suit each photo's fruit)",
         0},
        {"size", KEY_SIZE, "PX", 0, "Scale each photo's longer side to this", 0},
        {"thorough", KEY_THOROUGH, NULL, 0,
         "Average with a mirrored and a larger pass: better boxes, in four times the time", 0},
        {"draw", KEY_DRAW, "DIR", 0, "Write each photo with its boxes into this folder", 0},
        {"heatmap", KEY_HEATMAP, "DIR", 0,
         "Write each photo with its Grad-CAM heat map into this folder", 0},
        {"precision", KEY_PRECISION, "TYPE", 0,
         "fp32, bf16, int8, or float for the fastest but int8 (default: int8 where the weights are "
         "known to bear it)",
         0},
        {0},
    };
    static const struct argp_child children[] = {
        {.argp = &MODEL_PARSER}, {.argp = &DEVICE_PARSER}, {0}};
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "PATH...",
        .doc = "Find and count the fruit in any photos. It needs no dataset: with no run of your "
               "own, it uses the built-in starter model.\v"
               "Examples:\n"
               "  cit-detect new-photos/ --draw drawn/\n"
               "  cit-detect orchard/ --by folder --csv >counts.csv",
    };
    Options options = {0};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    Error error;
    return detect(&options, &common, &error) ? EXIT_SUCCESS : command_failed(&error);
}

const Command detect_command = {"detect", 80, "Find and count the fruit in any photos", run};
