#include "cli/harvest_options.h"

#include "cli/command.h"

#include <string.h>

enum {
    KEY_BY = 800,
    KEY_CSV,
    KEY_HTML,
    KEY_GEOJSON,
    KEY_PATTERN,
    KEY_TAGS,
    KEY_SCALE,
    KEY_HAND_COUNTS,
    KEY_FRUIT_MASS,
    KEY_TREES_PER_ROW,
    KEY_TREES,
    KEY_ALIKE
};

enum { MOST_TREES = 10000000, MOST_GRAMS = 100000 };

// Cuts BLOCK= off the value, in place, and returns the place for the number that is left.
static double *add_for_block(const struct argp_state *state, BlockValues *values, char **text)
{
    if (values->count == MOST_BLOCK_VALUES)
        argp_error(state, "an option takes values for at most %d blocks", MOST_BLOCK_VALUES);
    BlockValue *added = &values->each[values->count++];
    char *sign = strrchr(*text, '=');
    if (sign) {
        added->block = *text;
        *sign = '\0';
        *text = sign + 1;
    }
    return &added->value;
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    HarvestOptions *options = state->input;
    SurveyOptions *survey = &options->survey;
    double *number = NULL;
    switch (key) {
    case KEY_BY:
        options->by = option_choice(state, "--by", value, TOTALS_BY_NAMES);
        options->by_given = true;
        return 0;
    case KEY_CSV:
        options->csv = true;
        return 0;
    case KEY_HTML:
        options->html = option_path(state, "--html", value);
        return 0;
    case KEY_GEOJSON:
        options->geojson = option_path(state, "--geojson", value);
        return 0;
    case KEY_PATTERN:
        options->pattern = value;
        return 0;
    case KEY_TAGS:
        options->tags = option_path(state, "--tags", value);
        return 0;
    case KEY_SCALE:
        options->mm_per_pixel = option_number(state, "--mm-per-pixel", value, 0.001, 1000);
        return 0;
    case KEY_HAND_COUNTS:
        survey->hand_counts = option_path(state, "--hand-counts", value);
        return 0;
    case KEY_FRUIT_MASS:
        number = add_for_block(state, &survey->grams, &value);
        // The least of them catches a mass in kilograms.
        *number = option_number(state, "--fruit-mass, in grams,", value, 0.5, MOST_GRAMS);
        return 0;
    case KEY_TREES_PER_ROW:
        survey->trees_per_row =
            (double)option_integer(state, "--trees-per-row", value, 1, MOST_TREES);
        return 0;
    case KEY_TREES:
        number = add_for_block(state, &survey->trees, &value);
        *number = (double)option_integer(state, "--trees", value, 1, MOST_TREES);
        return 0;
    case KEY_ALIKE:
        survey->alike_blocks = true;
        return 0;
    case ARGP_KEY_END:
        if (!survey->hand_counts && (survey->grams.count || survey->trees.count ||
                                     survey->trees_per_row || survey->alike_blocks))
            argp_error(state, "a harvest needs --hand-counts, since no camera sees all the fruit");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option LIST[] = {
    {NULL, 0, NULL, 0, "Totals:", 10},
    {"by", KEY_BY, "KEY", 0, "A row for each input, tree, row, block, class or diameter", 0},
    {"csv", KEY_CSV, NULL, 0, "Print the table as CSV", 0},
    {"html", KEY_HTML, "FILE", 0, "Write a page with the totals, the map and the harvest", 0},
    {"geojson", KEY_GEOJSON, "FILE", 0, "Write the totals as points for a GIS", 0},
    {"pattern", KEY_PATTERN, "TEXT", 0,
     "How paths name places, such as '{block}/{row}-{tree}_*' (default: by words, as in "
     "block-a/row3/tree07)",
     0},
    {"tags", KEY_TAGS, "FILE", 0,
     "A table of each file's block, row and tree, or a dataset whose photos have those tags", 0},
    {"mm-per-pixel", KEY_SCALE, "MM", 0, "The scale at the fruit, for diameters in millimetres", 0},
    {NULL, 0, NULL, 0, "Harvest:", 11},
    {"hand-counts", KEY_HAND_COUNTS, "CSV", 0, "Some of the filmed trees, counted by hand", 0},
    {"fruit-mass", KEY_FRUIT_MASS, "[BLOCK=]GRAMS", 0, "The mean mass of a fruit, for the weight",
     0},
    {"trees-per-row", KEY_TREES_PER_ROW, "N", 0,
     "The trees in a row that was filmed whole, exactly as the single trees were", 0},
    {"trees", KEY_TREES, "[BLOCK=]N", 0, "All the trees of a block, where only some were filmed",
     0},
    {"alike-blocks", KEY_ALIKE, NULL, 0, "Fit one line: all blocks hide fruit alike", 0},
    {0},
};

const struct argp HARVEST_PARSER = {.options = LIST, .parser = parse};
