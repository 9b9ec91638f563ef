#include "dataset/screen/rules.h"
#include "cli/filter_options.h"
#include "cli/ingesting.h"
#include "cli/json.h"
#include "db/census.h"
#include "dataset/photo_paths.h"
#include "dataset/open.h"

#include <stdlib.h>

enum {
    KEY_DRY_RUN = 'n',
    KEY_ONLY = 256,
    KEY_LABELLED,
    KEY_SHARPNESS,
    KEY_HIGHLIGHTS,
    KEY_BLOWN,
    KEY_EXCLUDE,
    KEY_KEEP,
    KEY_UNDO,
    KEY_UNDO_ALL,
};

typedef struct {
    GPtrArray *paths;
    int action; // the key of --exclude, --keep, --undo or --undo-all; 0 to screen
    const char *reason;
    bool dry_run, labelled;
    unsigned kinds;
    double sharpness, highlights, blown; // NaN leaves it to the dataset
} Options;

// A bit for each kind of exclusion that the options tune.
static unsigned kinds_tuned(const Options *options)
{
    return !isnan(options->sharpness) << EXCLUDED_BLUR |
           (!isnan(options->highlights) || !isnan(options->blown)) << EXCLUDED_EXPOSURE;
}

static void check_options(const Options *options, const struct argp_state *state)
{
    if (options->action && (options->kinds || options->labelled || kinds_tuned(options)))
        argp_error(state, "--only, --labelled and the thresholds are for screening; leave them out "
                          "of --exclude, --keep and --undo");
    if (options->kinds && kinds_tuned(options) & ~options->kinds)
        argp_error(state, "--only leaves out what this threshold is for: --min-sharpness is for "
                          "blur, and the others for exposure");
    if (options->labelled && options->kinds == 1U << EXCLUDED_DUPLICATE)
        argp_error(state,
                   "--labelled is for blur and exposure; labelled duplicates need no option");
    if (options->reason && !options->reason[strspn(options->reason, " ")])
        argp_error(state, "--exclude takes the reason, as in --exclude 'a pear tree' PHOTO");
    if ((options->action == KEY_EXCLUDE || options->action == KEY_KEEP) && !options->paths->len)
        argp_error(state, "name the photos or folders, as in %s PHOTO",
                   options->reason ? "--exclude REASON" : "--keep");
    if (options->action >= KEY_UNDO && options->paths->len)
        argp_error(state, "--undo takes no photos; take single ones back with --keep");
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    static const char *const kinds[] = {"blur", "exposure", "duplicates", NULL};
    Options *options = state->input;
    if (key == ARGP_KEY_ARG) {
        g_ptr_array_add(options->paths, value);
    } else if (key == KEY_DRY_RUN) {
        options->dry_run = true;
    } else if (key == KEY_LABELLED) {
        options->labelled = true;
    } else if (key == KEY_ONLY) {
        options->kinds |= option_choices(state, "--only", value, kinds);
    } else if (key == KEY_SHARPNESS) {
        options->sharpness = option_number(state, "--min-sharpness", value, 0, 4);
    } else if (key == KEY_HIGHLIGHTS) {
        options->highlights = option_number(state, "--min-highlights", value, 0, 1);
    } else if (key == KEY_BLOWN) {
        options->blown = option_number(state, "--max-white", value, 0, 1);
    } else if (key >= KEY_EXCLUDE && key <= KEY_UNDO_ALL) {
        if (options->action)
            argp_error(state, "give only one of --exclude, --keep, --undo and --undo-all");
        options->action = key;
        options->reason = value;
    } else if (key == ARGP_KEY_END) {
        check_options(options, state);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"dry-run", KEY_DRY_RUN, NULL, 0, "Show what would happen, and change nothing", 0},
            {"only", KEY_ONLY, "KIND", 0,
             "Look only for blur, exposure or duplicates; may be repeated", 0},
            {"labelled", KEY_LABELLED, NULL, 0, "Let blur and exposure exclude labelled photos too",
             0},
            {NULL, 0, NULL, 0, "Thresholds (default: to suit the dataset):", 1},
            {"min-sharpness", KEY_SHARPNESS, "N", 0, "A crisp photo has about 1.5", 0},
            {"min-highlights", KEY_HIGHLIGHTS, "N", 0,
             "How bright, from 0 to 1, a photo's brightest parts must be", 0},
            {"max-white", KEY_BLOWN, "SHARE", 0, "How much of a photo, from 0 to 1, may be white",
             0},
            {NULL, 0, NULL, 0, "By hand:", 2},
            {"exclude", KEY_EXCLUDE, "REASON", 0,
             "Set the photos under PATH aside, for this reason", 0},
            {"keep", KEY_KEEP, NULL, 0,
             "Take the photos under PATH back, and spare them from now on", 0},
            {"undo", KEY_UNDO, NULL, 0, "Take back the photos that were last set aside", 0},
            {"undo-all", KEY_UNDO_ALL, NULL, 0, "Take back every photo", 0},
            {0}},
    .parser = parse,
    .args_doc = "[PATH...]",
    .doc =
        "Set blurred, badly exposed and duplicate photos aside, each with its reason; with PATH, "
        "only photos there. No file is touched.\vExample:\n  cit-screen --dry-run && cit-screen",
};

static ScreenRules rules_for(const Options *options, const Dataset *dataset, const bool *spared)
{
    Thresholds limits = screen_thresholds(dataset);
    if (!isnan(options->sharpness))
        limits.min_sharpness = options->sharpness;
    if (!isnan(options->highlights))
        limits.min_highlights = options->highlights;
    if (!isnan(options->blown))
        limits = (Thresholds){limits.min_sharpness, limits.min_highlights, options->blown, -1};
    return (ScreenRules){limits, options->kinds ? options->kinds : ~0U, options->labelled, spared};
}

static GArray *screen(Db *db, const Dataset *dataset, const GPtrArray *picked,
                      const Options *options, Error *error)
{
    g_autofree bool *spared = g_new(bool, dataset->photo_count + 1);
    memset(spared, true, (size_t)dataset->photo_count);
    for (guint i = 0; i < picked->len; i++)
        spared[(const Photo *)picked->pdata[i] - dataset->photos] = false;
    if (!db_kept_photos(db, dataset, spared, error))
        return NULL;
    const ScreenRules rules = rules_for(options, dataset, spared);
    int passed_over = 0;
    GArray *exclusions = screen_photos(dataset, &rules, &passed_over);
    if (rules.kinds != 1U << EXCLUDED_DUPLICATE)
        progress_note(terminal_progress(),
                      "Thresholds: --min-sharpness %.2f --min-highlights %.2f --max-white %.2f",
                      rules.thresholds.min_sharpness, rules.thresholds.min_highlights,
                      fmin(rules.thresholds.max_blown, 1));
    if (passed_over)
        progress_note(
            terminal_progress(),
            "Blurred or badly exposed, but labelled and so kept: %d. Hard cases belong in "
            "the test; --labelled sets them aside too.",
            passed_over);
    return exclusions;
}

static GArray *exclude_by_hand(const GPtrArray *picked, const char *reason)
{
    GArray *exclusions = exclusions_new();
    for (guint i = 0; i < picked->len; i++)
        g_array_append_vals(
            exclusions, &(Exclusion){picked->pdata[i], EXCLUDED_MANUAL, g_strdup(reason), NULL}, 1);
    return exclusions;
}

static void print_results(const GArray *exclusions, int returned, const Options *options, bool json)
{
    json_auto_t *list = json_array();
    int counts[EXCLUSION_KINDS] = {0};
    for (guint i = 0; i < exclusions->len; i++) {
        const Exclusion *one = &g_array_index(exclusions, Exclusion, i);
        counts[one->kind]++;
        if (json)
            json_array_append_new(list, json_pack("{so ss so}", "path", json_text(one->photo->path),
                                                  "kind", EXCLUSION_NAMES[one->kind], "reason",
                                                  json_text(one->reason)));
        else
            print_line(stdout, "%s: %s", one->photo->path, one->reason);
    }
    if (json)
        json_print_line(json_pack("{sb sO si}", "dry_run", options->dry_run, "excluded", list,
                                  "taken_back", returned));
    else if (options->action >= KEY_KEEP)
        printf("%s back: %d.\n", options->dry_run ? "Would take" : "Took", returned);
    else if (options->action)
        printf("%s aside: %u.\n", options->dry_run ? "Would set" : "Set", exclusions->len);
    else
        printf("%s aside: %u (%d blurred, %d badly exposed, %d duplicate).%s\n",
               options->dry_run ? "Would set" : "Set", exclusions->len, counts[EXCLUDED_BLUR],
               counts[EXCLUDED_EXPOSURE], counts[EXCLUDED_DUPLICATE],
               exclusions->len && !options->dry_run ? " `cit-screen --undo` takes them back." : "");
}

// A dry run does the same, then rolls back. `returned` counts the photos no longer excluded.
static bool apply(Db *db, const GArray *exclusions, const GPtrArray *picked, const Options *options,
                  int *returned, Error *error)
{
    int before[STATE_COUNT], after[STATE_COUNT];
    if (!db_begin(db, error) || !db_count_states(db, before, error))
        return false;
    db_exclude(db, exclusions);
    for (guint i = 0; options->action == KEY_KEEP && i < picked->len; i++)
        db_keep_photo(db, picked->pdata[i]);
    if (options->action >= KEY_UNDO)
        db_undo_exclusions(db, options->action == KEY_UNDO_ALL);
    if (!db_count_states(db, after, error))
        return false;
    *returned = MAX(before[STATE_EXCLUDED] - after[STATE_EXCLUDED], 0);
    if (options->dry_run)
        db_rollback(db);
    return options->dry_run || db_commit(db, error);
}

static int run(int argc, char **argv)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    Options options = {.paths = paths, .sharpness = NAN, .highlights = NAN, .blown = NAN};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    Error error;
    g_autoptr(Db) db = refresh_open(common.db, terminal_progress(), &error);
    // A second cit-screen would set the same photos aside again, and --undo would not free them.
    const bool alone = db && db_take_turn(db, terminal_progress(), &error);
    g_autoptr(Dataset) dataset = alone ? dataset_load(db, &error) : NULL;
    g_autoptr(GPtrArray) picked = dataset ? photos_at(db, dataset, paths, &error) : NULL;
    if (!picked)
        return command_failed(&error);
    g_autoptr(GArray) exclusions = !options.action ? screen(db, dataset, picked, &options, &error)
                                   : options.action == KEY_EXCLUDE
                                       ? exclude_by_hand(picked, options.reason)
                                       : exclusions_new();
    int returned = 0;
    if (!exclusions || !apply(db, exclusions, picked, &options, &returned, &error))
        return command_failed(&error);
    print_results(exclusions, returned, &options, common.json);
    return EXIT_SUCCESS;
}

const Command screen_command = {"screen", 28,
                                "Set blurred, badly exposed and duplicate photos aside", run};
