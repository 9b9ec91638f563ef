#include "count/harvest/survey.h"

#include "base/words.h"
#include "count/harvest/hand_counts.h"

// The parts of one video add up, and each side shows all the trees.
static double tagged_trees(const Plot *row)
{
    double trees = 0;
    for (guint i = 0; i < row->inputs->len; i++) {
        const double own = ((const Input *)row->inputs->pdata[i])->trees;
        if (!own)
            return 0;
        trees += own;
    }
    return trees / plot_views(row);
}

double survey_trees(const Survey *survey, const Plot *plot)
{
    if (plot->level == survey->level)
        return 1;
    const double tagged = tagged_trees(plot);
    return tagged ? tagged : survey->options->trees_per_row;
}

static const Input *first_input(const Plot *plot)
{
    return plot->inputs->pdata[0];
}

// The fit holds only for what was filmed as the hand-counted plots were.
static bool check_alike(const Survey *survey, const Plot *plot, Error *error)
{
    const Plot *model = survey->counted->pdata[0];
    const Input *own = first_input(plot), *other = first_input(model);
    if (own->place.tree_is_stem != other->place.tree_is_stem)
        return fail(error,
                    "nothing says which tree or row %s shows; name it as in row3 or tree07, give "
                    "--tags, or leave it out",
                    (own->place.tree_is_stem ? own : other)->path);
    if (plot->level > survey->level)
        return fail(error,
                    "%s shows one tree, but whole rows were counted by hand; total them apart",
                    own->path);
    if (plot_views(plot) != plot_views(model)) {
        g_autofree char *first = place_words(model->names), *second = place_words(plot->names);
        return fail(error,
                    "(%s) has %s, but (%s) has %d; film all from the same number of sides, and "
                    "name the pieces of one walk as in row3-part1 and row3-part2",
                    first, counted(plot_views(model), "recording"), second, plot_views(plot));
    }
    return survey_trees(survey, plot) ||
           fail_usage(error,
                      "%s shows a whole row. If the single trees were filmed exactly alike, with "
                      "no neighbours, "
                      "give --trees-per-row; else leave out the rows' videos and give --trees",
                      own->path);
}

static bool gather(Survey *survey, Error *error)
{
    for (Level level = LEVEL_ROW; level < LEVELS; level++)
        for (guint i = 0; i < survey->orchard->plots[level]->len; i++) {
            Plot *plot = survey->orchard->plots[level]->pdata[i];
            SurveyedBlock *block = &survey->blocks[plot->block->index];
            if (plot->filmed && !check_alike(survey, plot, error))
                return false;
            if (!isnan(plot->hand_count))
                g_ptr_array_add(block->counted, plot);
            if (plot->filmed && !plot->apart) {
                g_ptr_array_add(block->filmed, plot);
                block->filmed_trees += survey_trees(survey, plot);
            }
        }
    return true;
}

static bool is_named(const SurveyedBlock *block, const char *name)
{
    g_autofree char *key = place_key(name, LEVEL_BLOCK);
    return !g_strcmp0(key, block->plot->keys[LEVEL_BLOCK]);
}

static bool check_names(const Survey *survey, const BlockValues *values, const char *option,
                        Error *error)
{
    for (int i = 0; i < values->count; i++) {
        const char *name = values->each[i].block;
        bool known = !name;
        for (int block = 0; block < survey->block_count && !known; block++)
            known = is_named(&survey->blocks[block], name);
        if (!known)
            return fail_usage(error, "%s: there is no block '%s'; --by block lists them", option,
                              name);
    }
    return true;
}

// NaN if there is none.
static double value_for(const SurveyedBlock *block, const BlockValues *values)
{
    double general = NAN, own = NAN;
    for (int i = 0; i < values->count; i++) {
        const BlockValue each = values->each[i];
        general = each.block ? general : each.value;
        own = each.block && is_named(block, each.block) ? each.value : own;
    }
    return isnan(own) ? general : own;
}

static bool skips_numbers(const Plot *first, const Plot *second)
{
    guint64 from = 0, to = 0;
    return first && second && first->level == second->level &&
           g_ascii_string_to_unsigned(first->keys[first->level], 10, 0, G_MAXINT, &from, NULL) &&
           g_ascii_string_to_unsigned(second->keys[first->level], 10, 0, G_MAXINT, &to, NULL) &&
           to > from + 1;
}

// A sign of a lost video or shard, or of a block in which only a sample was filmed.
static const Plot *find_gap(const GPtrArray *filmed)
{
    for (guint i = 1; i < filmed->len; i++) {
        const Plot *last = filmed->pdata[i - 1], *next = filmed->pdata[i];
        if (last->row == next->row ? skips_numbers(last, next)
                                   : skips_numbers(last->row, next->row))
            return last->row == next->row ? last : last->row;
    }
    return NULL;
}

static bool size_block(SurveyedBlock *block, const SurveyOptions *options, Error *error)
{
    g_autofree char *words = place_words(block->plot->names);
    const double given = value_for(block, &options->trees);
    block->trees = isnan(given) ? block->filmed_trees : given;
    block->before_gap = isnan(given) ? find_gap(block->filmed) : NULL;
    block->grams = value_for(block, &options->grams);
    if (block->trees < fmax(block->filmed_trees, block->counted->len))
        return fail_usage(error,
                          "%s has %.0f trees by --trees or --trees-per-row, but %.0f were filmed",
                          words, block->trees, fmax(block->filmed_trees, block->counted->len));
    return block->trees == block->filmed_trees || block->filmed->len > 2 ||
           fail(error,
                "%s has too few recordings to stand for all its trees; film at least 3 "
                "trees or rows there",
                words);
}

static bool check_enough(const Survey *survey, Error *error)
{
    int lines = 0;
    for (int i = 0; i < survey->block_count; i++)
        lines += survey->blocks[i].counted->len > 0;
    lines = MIN(MAX(lines, 1), survey->line_count);
    const int needed = lines + 1 + FEWEST_SPARE_COUNTS;
    g_autofree char *blocks = g_strdup_printf(" in %d blocks", lines);
    return (int)survey->counted->len >= needed ||
           fail(error, "%s has too few hand counts for a harvest: %u%s. Count at least %d",
                survey->options->hand_counts, survey->counted->len, lines > 1 ? blocks : "",
                needed);
}

static bool plan(Survey *survey, Error *error)
{
    const SurveyOptions *options = survey->options;
    if (!survey->counted->len)
        return check_enough(survey, error);
    survey->level = ((const Plot *)survey->counted->pdata[0])->level;
    if (survey->level == LEVEL_ROW && options->trees.count)
        return fail_usage(error, "--trees needs hand counts of trees, and these are of whole rows");
    if (!gather(survey, error) || !check_enough(survey, error) ||
        !check_names(survey, &options->trees, "--trees", error) ||
        !check_names(survey, &options->grams, "--fruit-mass", error))
        return false;
    for (int i = 0; i < survey->block_count; i++)
        if (!size_block(&survey->blocks[i], options, error))
            return false;
    return true;
}

Survey *survey_new(Orchard *orchard, const SurveyOptions *options, Error *error)
{
    GPtrArray *by_hand = hand_counts_read(options->hand_counts, orchard, error);
    if (!by_hand)
        return NULL;
    const GPtrArray *blocks = orchard->plots[LEVEL_BLOCK];
    const int count = (int)blocks->len;
    g_autoptr(Survey) survey = g_new(Survey, 1);
    *survey = (Survey){orchard,
                       options,
                       LEVEL_TREE,
                       by_hand,
                       g_new(SurveyedBlock, count),
                       count,
                       options->alike_blocks ? 1 : count};
    for (int i = 0; i < count; i++)
        survey->blocks[i] = (SurveyedBlock){blocks->pdata[i], options->alike_blocks ? 0 : i,
                                            g_ptr_array_new(), .counted = g_ptr_array_new()};
    return plan(survey, error) ? g_steal_pointer(&survey) : NULL;
}

void survey_free(Survey *survey)
{
    for (int i = 0; i < survey->block_count; i++) {
        g_ptr_array_unref(survey->blocks[i].filmed);
        g_ptr_array_unref(survey->blocks[i].counted);
    }
    g_free(survey->blocks);
    g_ptr_array_unref(survey->counted);
    g_free(survey);
}
