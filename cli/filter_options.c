#include "cli/filter_options.h"

#include "cli/command.h"

enum { KEY_STATE = 900, KEY_SUBSET, KEY_SPLIT, KEY_CLASS, KEY_TAG };

unsigned option_choices(const struct argp_state *state, const char *option, const char *text,
                        const char *const *choices)
{
    g_auto(GStrv) words = g_strsplit(text, ",", 0);
    unsigned bits = words[0] ? 0 : 1U << option_choice(state, option, text, choices);
    for (char **word = words; *word; word++)
        bits |= 1U << option_choice(state, option, g_strstrip(*word), choices);
    return bits;
}

static void add_text(GPtrArray **list, char *text)
{
    if (!*list)
        *list = g_ptr_array_new();
    g_ptr_array_add(*list, text);
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    PhotoFilter *filter = state->input;
    switch (key) {
    case KEY_STATE:
        filter->states |= option_choices(state, "--state", value, STATE_NAMES);
        return 0;
    case KEY_SUBSET:
        filter->subsets |= option_choices(state, "--subset", value, SUBSET_NAMES);
        return 0;
    case KEY_SPLIT:
        filter->parts |= option_choices(state, "--split", value, PART_NAMES);
        return 0;
    case KEY_CLASS:
        add_text(&filter->classes, value);
        return 0;
    case KEY_TAG:
        add_text(&filter->tags, value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"state", KEY_STATE, "STATE", 0,
     "labelled, in-progress, prelabelled, unlabelled, broken, excluded or missing", 0},
    {"subset", KEY_SUBSET, "SUBSET", 0,
     "clear, occlusion, severe-occlusion, overlap, severe-overlap, unknown or empty", 0},
    {"split", KEY_SPLIT, "PART", 0, "train, val or test", 0},
    {"class", KEY_CLASS, "NAME", 0, "Photos with a box of this class", 0},
    {"tag", KEY_TAG, "KEY[=VALUE]", 0,
     "Photos with this tag; folder, date, hour and picked are built in", 0},
    {0},
};

static const struct argp parser = {.options = options, .parser = parse};

const struct argp_child FILTER_OPTIONS[] = {
    {&parser, 0, "Filters (repeat one to allow more values):", 1},
    {0},
};
