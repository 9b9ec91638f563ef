#include "cli/command.h"
#include "cli/split_summary.h"
#include "dataset/open.h"

#include <stdlib.h>

enum { KEY_RATIO = 256, KEY_COUNTS, KEY_FROM, KEY_GROUP_BY, KEY_FOLDS, KEY_SEED, KEY_NEW };

typedef struct {
    SplitRequest request;
    bool has_method;
    GString *rules;
} Options;

static void set_method(const struct argp_state *state, SplitMethod method)
{
    Options *options = state->input;
    if (options->has_method)
        argp_error(state, "give only one of --ratio, --counts and --from");
    options->has_method = true;
    options->request.method = method;
}

// Commas part the numbers only if nothing else does; otherwise they are decimal commas.
static void parse_sizes(const struct argp_state *state, const char *option, const char *text,
                        SplitRequest *request)
{
    const char *separator = g_regex_match_simple("[:：/]", text, 0, 0) ? "[:：/]" : ",";
    g_auto(GStrv) words = g_regex_split_simple(separator, text, 0, 0);
    const guint count = g_strv_length(words);
    if (count < 2 || count > PART_COUNT)
        argp_error(state, "%s takes TRAIN:VAL:TEST or TRAIN:VAL, not '%s'", option, text);
    for (guint i = 0; i < MIN(count, PART_COUNT); i++) {
        const char *word = g_strstrip(g_strdelimit(g_strdelimit(words[i], ",", '.'), "%", ' '));
        request->sizes[i] = request->method == SPLIT_BY_COUNTS
                                ? (double)option_integer(state, option, word, 0, G_MAXINT)
                                : option_number(state, option, word, 0, 1e9);
    }
    if (request->sizes[PART_TRAIN] + request->sizes[PART_VAL] + request->sizes[PART_TEST] == 0)
        argp_error(state, "%s %s leaves every part empty", option, text);
}

static void add_rule(const struct argp_state *state, const char *rule, GString *rules)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) pattern = g_regex_new(rule, 0, 0, &cause);
    if (!*rule || strchr(rule, '\n') || !pattern)
        argp_error(state,
                   "--group-by takes folder, none or a regular expression such as '^[^_]+'%s%s",
                   cause ? ". " : "", cause ? cause->message : "");
    if (g_ascii_strcasecmp(rule, "folder") == 0 || g_ascii_strcasecmp(rule, "folders") == 0)
        rule = "folder";
    g_string_append_printf(rules, "%s%s", rules->len ? "\n" : "",
                           g_ascii_strcasecmp(rule, "none") == 0 ? "none" : rule);
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    SplitRequest *request = &options->request;
    switch (key) {
    case KEY_RATIO:
    case KEY_COUNTS:
        set_method(state, key == KEY_RATIO ? SPLIT_BY_RATIO : SPLIT_BY_COUNTS);
        parse_sizes(state, key == KEY_RATIO ? "--ratio" : "--counts", value, request);
        return 0;
    case KEY_FROM:
        set_method(state, SPLIT_FROM_USER);
        request->from = option_path(state, "--from", value);
        return 0;
    case KEY_GROUP_BY:
        add_rule(state, value, options->rules);
        request->group_by = options->rules->str;
        return 0;
    case KEY_FOLDS:
        request->folds = (int)option_integer(state, "--folds", value, 2, MOST_FOLDS);
        return 0;
    case KEY_SEED:
        request->seed = option_integer(state, "--seed", value, 0, G_MAXLONG);
        request->has_seed = true;
        return 0;
    case KEY_NEW:
        request->replace = true;
        return 0;
    case ARGP_KEY_ARG:
        if (strchr(value, ':'))
            argp_error(state, "write that as --ratio %s, or --counts %s", value, value);
        return ARGP_ERR_UNKNOWN;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"ratio", KEY_RATIO, "A:B:C", 0, "The sizes of train, val and test (default: 7:2:1)", 0},
        {"counts", KEY_COUNTS, "A:B:C", 0, "Their numbers of photos; any others are left out", 0},
        {"from", KEY_FROM, "PATH", 0,
         "Take your own split: a folder with lists or folders named train, val and test, or a CSV "
         "file with the columns photo and split",
         0},
        {"group-by", KEY_GROUP_BY, "RULE", 0,
         "Also keep together each 'folder', or stems in which a regular expression finds the same "
         "text; 'none' keeps only exact copies together",
         0},
        {"folds", KEY_FOLDS, "K", 0, "Also deal train and val into K folds", 0},
        {"seed", KEY_SEED, "N", 0, "The same seed gives the same split (default: 0)", 0},
        {"new", KEY_NEW, NULL, 0, "Start a new split; runs keep the one that they used", 0},
        {0},
    };
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .doc =
            "Split the labelled photos into train, val and test, balanced over subset and class. "
            "Copies, video frames and tiles of one photo stay together. Run again, it places only "
            "new "
            "photos.\v"
            "Examples:\n"
            "  cit-split --ratio 7:2:1\n"
            "  cit-split --new --group-by '^[^_]+'    # by what precedes the first _",
    };
    g_autoptr(GString) rules = g_string_new(NULL);
    Options options = {.rules = rules};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    Error error;
    if (!split_check(&options.request, &error))
        return command_failed(&error);
    Progress *progress = terminal_progress();
    g_auto(SplitOutcome) outcome = {0};
    g_autoptr(Db) db = dataset_open(common.db, progress, &error);
    g_autoptr(Dataset) dataset =
        db ? dataset_load(db, LOAD_LABELLED_SUBSETS, progress, &error) : NULL;
    if (!dataset)
        return command_failed(&error);
    dataset_note_unestimated(dataset, progress);
    if (!split_run(dataset, &options.request, &outcome, progress, &error))
        return command_failed(&error);
    g_autoptr(GArray) leaks = leaks_find(outcome.split, &outcome.grouping);
    (common.json ? split_print_json : split_print_text)(&outcome, leaks);
    const bool clean = !outcome.skipped_names && !outcome.left_out[LEFT_BRIDGE] && !leaks->len;
    return clean || !common.strict ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command split_command = {"split", 40, "Split into train, val and test without leaks", run};
