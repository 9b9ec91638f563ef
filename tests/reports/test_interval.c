// Draws many small test sets from one simulated orchard, and counts how often their intervals hold
// the orchard's true figures.
#include "base/random.h"
#include "reports/comparison.h"

#include <criterion/criterion.h>

enum { TILES = 3, FRUIT = 3, TRIALS = 150, WHOLE_ORCHARD = 6000 };

typedef struct {
    Interval map50, map50_95, recall;
    Scores scores;
} Estimate;

// The tiles of a tree share its difficulty, so they are far from independent.
static Estimate estimate(int trees, bool by_tree, uint64_t seed)
{
    static const Truth truths[FRUIT] = {
        {.box = {0, 0, 40, 40}}, {.box = {100, 0, 140, 40}}, {.box = {200, 0, 240, 40}}};
    const int count = trees * TILES;
    Random random = random_stream(seed, 0);
    g_autofree Sample *samples = g_new(Sample, count);
    g_autofree Detections *found = g_new(Detections, count);
    g_autofree Detection *items = g_new(Detection, count * FRUIT);
    g_autofree int64_t *groups = g_new(int64_t, count);
    double difficulty = 0;
    for (int photo = 0; photo < count; photo++) {
        if (photo % TILES == 0)
            difficulty = random_uniform(&random, 0, 1);
        samples[photo] = (Sample){.truths = truths, .truth_count = FRUIT};
        found[photo] = (Detections){items + photo * FRUIT, FRUIT};
        groups[photo] = by_tree ? photo / TILES : photo;
        for (int i = 0; i < FRUIT; i++) {
            const double slip = 20 * difficulty + random_uniform(&random, 0, 6);
            found[photo].items[i] = (Detection){box_transform(truths[i].box, 1, 1, slip, 0), 0,
                                                random_uniform(&random, 0.5, 1) - slip / 60};
        }
    }
    g_autoptr(Matches) matches = matches_new(samples, found, count, 1);
    Estimate result = {.scores = score_slice(matches, (Slice){0}, 0.25)};
    if (trees == WHOLE_ORCHARD)
        return result;

    g_autofree int *hits = g_new0(int, count);
    g_autofree int *fruit = g_new0(int, count);
    for (int i = 0; i < count * FRUIT; i++) {
        hits[i / FRUIT] += matches_found(matches, i / FRUIT, i % FRUIT, 0.25);
        fruit[i / FRUIT]++;
    }
    const Population population = {groups, count, seed};
    g_autofree Resampled *resampled = resample_maps(population, matches, (Slice){0});
    result.map50 = resampled_interval(resampled, MAP50);
    result.map50_95 = resampled_interval(resampled, MAP50_95);
    result.recall = recall_interval(population, hits, fruit);
    return result;
}

static bool holds(Interval interval, double value)
{
    return interval.low <= value && value <= interval.high;
}

static void assert_coverage(int trees, bool by_tree, double least, double most)
{
    const Scores truth = estimate(WHOLE_ORCHARD, true, 0).scores;
    double covered[3] = {0};
    for (int trial = 1; trial <= TRIALS; trial++) {
        const Estimate one = estimate(trees, by_tree, trial);
        covered[0] += holds(one.map50, truth.map50);
        covered[1] += holds(one.map50_95, truth.map50_95);
        covered[2] += holds(one.recall, truth.recall);
    }
    for (int i = 0; i < 3; i++)
        cr_expect(covered[i] / TRIALS >= least && covered[i] / TRIALS <= most,
                  "figure %d with %d trees: %.3f", i, trees, covered[i] / TRIALS);
}

Test(interval, holds_the_truth_about_95_times_in_100)
{
    assert_coverage(8, true, 0.9, 0.995);
    assert_coverage(25, true, 0.9, 0.99);
}

Test(interval, would_not_if_tiles_were_resampled_alone)
{
    assert_coverage(8, false, 0.5, 0.88);
}

Test(interval, needs_five_groups_and_repeats_for_a_seed)
{
    const Estimate few = estimate(FEWEST_GROUPS - 1, true, 1);
    cr_assert(isnan(few.map50.low) && isnan(few.map50_95.high) && isnan(few.recall.low));
    cr_assert_eq(estimate(FEWEST_GROUPS, true, 1).map50.low,
                 estimate(FEWEST_GROUPS, true, 1).map50.low);
}

Test(interval, finding_every_fruit_of_a_few_is_not_certainty)
{
    const int64_t groups[] = {0, 1, 2, 3, 4};
    const int fruit[] = {2, 2, 2, 2, 2};
    const Interval recall = recall_interval((Population){groups, 5, 0}, fruit, fruit);
    cr_assert_float_eq(recall.low, 0.7225, 1e-4);
    cr_assert_float_eq(recall.high, 1, 1e-12);
}

// Two equally good trainings, whose runs vary far more than the test photos make them.
Test(interval, of_a_difference_covers_the_luck_of_repeated_runs)
{
    enum { RUNS = 3, COMPARISONS = 1000 };
    static Resampled steady[2] = {{.groups = 20}, {.groups = 20}};
    Random random = random_stream(1, 0);
    double covered = 0;
    for (int trial = 0; trial < COMPARISONS; trial++) {
        GroupScores sides[2] = {0};
        const RunGroup run_group = {.count = RUNS};
        for (int side = 0; side < 2; side++) {
            double sum = 0, squares = 0;
            for (int run = 0; run < RUNS; run++) {
                const double luck = 0.02 * random_normal(&random);
                sum += luck;
                squares += luck * luck;
            }
            sides[side] = (GroupScores){&run_group, .mean = {sum / RUNS},
                                        .spread = {sqrt((squares - sum * sum / RUNS) / (RUNS - 1))},
                                        .resampled = &steady[side]};
            for (int draw = 0; draw < RESAMPLE_COUNT; draw++)
                steady[side].values[MAP50][draw] = sum / RUNS;
        }
        ScoreDifference difference = {.of = &sides[0], .against = &sides[1]};
        difference_measure(&difference);
        covered += holds(difference.interval[MAP50], 0);
    }
    cr_assert(covered / COMPARISONS >= 0.94 && covered / COMPARISONS <= 0.99, "%g", covered);
}
