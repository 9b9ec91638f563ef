// A small version of bench/checks/harvest.py.
#include "base/random.h"
#include "count/harvest/harvest.h"
#include "tests/harvest/orchards.h"

TestSuite(harvest_coverage, .init = sandbox_enter, .fini = sandbox_leave);

enum { ORCHARDS = 2000, BLOCKS = 3, TREES = 30, COUNTED = 5 };

// Draws the loads and what the camera sees of them, and returns each block's fruit.
static void grow(const Survey *survey, Random *random, double fruit[BLOCKS])
{
    for (int block = 0; block < BLOCKS; block++) {
        const GPtrArray *trees = survey->blocks[block].filmed;
        const double seen = random_uniform(random, 0.3, 0.6);
        fruit[block] = 0;
        for (guint i = 0; i < trees->len; i++) {
            Plot *tree = trees->pdata[i];
            const double load = round(200 * exp(0.5 * random_normal(random)));
            ((Input *)tree->inputs->pdata[0])->tally->by_class[0] =
                (int)lround(load * seen * exp(0.13 * random_normal(random)));
            tree->hand_count = isnan(tree->hand_count) ? NAN : load;
            fruit[block] += load;
        }
    }
}

static bool covers(Amount amount, double truth)
{
    return amount.low <= truth && truth <= amount.high;
}

Test(harvest_coverage, the_interval_holds_the_truth_in_93_to_97_percent_of_orchards)
{
    g_autoptr(GString) sheet = g_string_new("block,tree,count\n");
    for (int block = 0; block < BLOCKS; block++) {
        save_block((char[]){(char)('a' + block), 0}, TREES);
        for (int tree = 1; tree <= COUNTED; tree++)
            g_string_append_printf(sheet, "%c,%d,1\n", 'a' + block, tree);
    }
    write_text("hand.csv", sheet->str);
    Error error;
    g_autoptr(Inputs) inputs =
        inputs_new(&(GPtrArray){(void *[]){(char[]){"counts.json"}}, 1}, &(GPtrArray){0}, &error);
    cr_assert(inputs_place(inputs, NULL, NULL, &error));
    g_autoptr(Orchard) orchard = orchard_new(inputs->all, &error);
    const SurveyOptions options = {.hand_counts = "hand.csv"};
    g_autoptr(Survey) survey = survey_new(orchard, &options, &error);
    cr_assert(survey, "%s", error.message);

    Random random = {1};
    double answered = 0, wholes = 0, blocks = 0;
    for (int i = 0; i < ORCHARDS; i++) {
        double fruit[BLOCKS];
        grow(survey, &random, fruit);
        g_autoptr(Harvest) harvest = harvest_new(survey, &error);
        if (!harvest)
            continue;
        answered++;
        wholes += covers(harvest->all.fruit, fruit[0] + fruit[1] + fruit[2]);
        for (int block = 0; block < BLOCKS; block++)
            blocks += covers(harvest->blocks[block].fruit, fruit[block]);
    }
    cr_assert_gt(answered, 0.98 * ORCHARDS);
    cr_assert_float_eq(wholes / answered, 0.95, 0.02, "%g", wholes / answered);
    cr_assert_float_eq(blocks / answered / BLOCKS, 0.95, 0.02, "%g", blocks / answered / BLOCKS);
}
