#include "dataset/screen/screen.h"
#include "cli/filter_options.h"
#include "cli/ingesting.h"
#include "cli/json.h"
#include "dataset/open.h"

#include <stdlib.h>

enum {
    KEY_DRY_RUN = 'n',
    KEY_ONLY = 256,
    KEY_LABELLED,
    KEY_SHARPNESS,
    KEY_HIGHLIGHTS,
    KEY_BLOWN,
    KEY_EXCLUDE, // from here on, in the order of ScreenAction
    KEY_KEEP,
    KEY_UNDO,
    KEY_UNDO_ALL,
};

// A bit for each kind of exclusion that the options tune.
static unsigned kinds_tuned(const ScreenRequest *options)
{
    return !isnan(options->sharpness) << EXCLUDED_BLUR |
           (!isnan(options->highlights) || !isnan(options->blown)) << EXCLUDED_EXPOSURE;
}

static void check_options(const ScreenRequest *options, const struct argp_state *state)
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
    if ((options->action == SCREEN_EXCLUDE || options->action == SCREEN_KEEP) &&
        !options->paths->len)
        argp_error(state, "name the photos or folders, as in %s PHOTO",
                   options->reason ? "--exclude REASON" : "--keep");
    if (options->action >= SCREEN_UNDO && options->paths->len)
        argp_error(state, "--undo takes no photos; take single ones back with --keep");
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    static const char *const kinds[] = {"blur", "exposure", "duplicates", NULL};
    ScreenRequest *options = state->input;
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
        options->action = SCREEN_EXCLUDE + key - KEY_EXCLUDE;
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
            {"max-white", KEY_BLOWN, "FRACTION", 0,
             "How much of a photo, from 0 to 1, may be white", 0},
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

static void print_results(const GArray *exclusions, int returned, const ScreenRequest *options,
                          bool json)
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
    else if (options->action >= SCREEN_KEEP)
        printf("%s back: %d.\n", options->dry_run ? "Would take" : "Took", returned);
    else if (options->action)
        printf("%s aside: %u.\n", options->dry_run ? "Would set" : "Set", exclusions->len);
    else
        printf("%s aside: %u (%d blurred, %d badly exposed, %d duplicate).%s\n",
               options->dry_run ? "Would set" : "Set", exclusions->len, counts[EXCLUDED_BLUR],
               counts[EXCLUDED_EXPOSURE], counts[EXCLUDED_DUPLICATE],
               exclusions->len && !options->dry_run ? " `cit-screen --undo` takes them back." : "");
}

static int run(int argc, char **argv)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    ScreenRequest options = {.paths = paths, .sharpness = NAN, .highlights = NAN, .blown = NAN};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON, argc, argv, &options);
    Error error;
    g_autoptr(Db) db = dataset_open(common.db, terminal_progress(), &error);
    g_auto(ScreenOutcome) outcome = {0};
    if (!db || !screen_run(db, &options, &outcome, terminal_progress(), &error))
        return command_failed(&error);
    print_results(outcome.exclusions, outcome.returned, &options, common.json);
    return EXIT_SUCCESS;
}

const Command screen_command = {"screen", 28,
                                "Set blurred, badly exposed and duplicate photos aside", run};
