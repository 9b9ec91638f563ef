#include "base/random.h"
#include "split/assign.h"

#include <criterion/criterion.h>
#include <glib.h>

enum { PARTS = 3, KINDS = 5, MOST_ITEMS = 2000 };
static const double seven_two_one[PARTS] = {7, 2, 1};
static const Trait kinds[KINDS] = {{0, 1}, {1, 1}, {2, 1}, {3, 1}, {4, 1}};

typedef struct {
    SplitItem items[MOST_ITEMS];
    int count;
} Deck;

// Kinds are of very different frequency, and the same within a group.
static Deck *deck_new(int groups, int smallest, int largest, Random *random)
{
    Deck *deck = g_new0(Deck, 1);
    for (int group = 0; group < groups; group++) {
        const Trait *kind = &kinds[random_below(random, 1 + random_below(random, KINDS))];
        for (int left = smallest + random_below(random, largest - smallest + 1); left > 0; left--)
            deck->items[deck->count++] = (SplitItem){group, NO_PART, kind, 1};
    }
    return deck;
}

static double size_error(const int *sizes, int total)
{
    int wanted[PARTS];
    double error = 0;
    apportion(total, seven_two_one, PARTS, wanted);
    for (int part = 0; part < PARTS; part++)
        error += sizes[part] ? pow(sizes[part] - wanted[part], 2) : INFINITY;
    return error;
}

static double size_error_of(const Deck *deck)
{
    int sizes[PARTS] = {0};
    for (int i = 0; i < deck->count; i++) {
        const SplitItem *item = &deck->items[i];
        cr_assert(i == 0 || item->group != item[-1].group || item->part == item[-1].part);
        sizes[item->part]++;
    }
    return size_error(sizes, deck->count);
}

Test(assign, the_papers_957_photos_make_670_191_and_96)
{
    int sizes[PARTS];
    apportion(957, seven_two_one, PARTS, sizes);
    cr_assert(sizes[0] == 670 && sizes[1] == 191 && sizes[2] == 96);
}

Test(assign, sizes_are_exact_and_every_kind_is_spread)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        const int largest = seed % 2 ? 1 : 8;
        g_autofree Deck *deck = deck_new(1000 / largest + (int)seed, 1, largest, &(Random){seed});
        assign_parts(deck->items, deck->count, seven_two_one, PARTS, seed);
        cr_assert_eq(size_error_of(deck), 0);
        int have[KINDS][PARTS] = {0};
        for (int i = 0; i < deck->count; i++)
            have[deck->items[i].traits->id][deck->items[i].part]++;
        for (int kind = 0; kind < KINDS; kind++) {
            const int total = have[kind][0] + have[kind][1] + have[kind][2];
            for (int part = 0; part < PARTS; part++)
                cr_assert_float_eq(have[kind][part], total * seven_two_one[part] / 10,
                                   largest == 1 ? 1.5 : 4);
        }
    }
}

Test(assign, with_few_groups_no_other_deal_is_nearer_in_size)
{
    for (uint64_t seed = 0; seed < 24; seed++) {
        const int groups = 3 + (int)seed % 8;
        g_autofree Deck *deck = deck_new(groups, 1, 90, &(Random){seed});
        int group_sizes[10] = {0};
        for (int i = 0; i < deck->count; i++)
            group_sizes[deck->items[i].group]++;
        double best = INFINITY;
        for (int deal = 0; deal < pow(PARTS, groups); deal++) {
            int sizes[PARTS] = {0};
            for (int group = 0, digits = deal; group < groups; group++, digits /= PARTS)
                sizes[digits % PARTS] += group_sizes[group];
            best = fmin(best, size_error(sizes, deck->count));
        }
        assign_parts(deck->items, deck->count, seven_two_one, PARTS, seed);
        cr_assert_eq(size_error_of(deck), best, "seed %d", (int)seed);
    }
}

Test(assign, the_seed_decides_and_the_order_does_not)
{
    g_autofree Deck *deck = deck_new(100, 1, 4, &(Random){1});
    g_autofree Deck *reversed = g_memdup2(deck, sizeof *deck);
    g_autofree Deck *reseeded = g_memdup2(deck, sizeof *deck);
    const int count = deck->count;
    for (int i = 0; i < count; i++)
        reversed->items[i] = deck->items[count - 1 - i];
    assign_parts(deck->items, count, seven_two_one, PARTS, 5);
    assign_parts(reversed->items, count, seven_two_one, PARTS, 5);
    assign_parts(reseeded->items, count, seven_two_one, PARTS, 6);
    int moved = 0;
    for (int i = 0; i < count; i++) {
        cr_assert_eq(deck->items[i].part, reversed->items[count - 1 - i].part);
        moved += deck->items[i].part != reseeded->items[i].part;
    }
    cr_assert_gt(moved, count / 4);
}

Test(assign, placed_items_stay_and_new_ones_make_up_for_them)
{
    g_autofree Deck *deck = deck_new(100, 1, 1, &(Random){1});
    for (int i = 0; i < 10; i++)
        deck->items[i].part = 2;
    assign_parts(deck->items, deck->count, seven_two_one, PARTS, 0);
    cr_assert_eq(size_error_of(deck), 0);
    for (int i = 0; i < deck->count; i++)
        cr_assert_eq(deck->items[i].part == 2, i < 10);
}

Test(assign, any_weights_fill_every_part_that_has_one_and_single_photos_exactly)
{
    enum { MOST_PARTS = 6 };
    for (int seed = 0; seed < 200; seed++) {
        Random random = {seed};
        const int parts = 2 + random_below(&random, MOST_PARTS - 1), largest = seed % 2 ? 1 : 12;
        double weights[MOST_PARTS], sum = 0;
        for (int part = 0; part < parts; part++)
            sum += weights[part] = random_below(&random, 10) + (part == 0);
        g_autofree Deck *deck = deck_new(parts + random_below(&random, 60), 1, largest, &random);
        assign_parts(deck->items, deck->count, weights, parts, seed);
        int sizes[MOST_PARTS] = {0};
        for (const SplitItem *item = deck->items; item < deck->items + deck->count; item++) {
            cr_assert(item == deck->items || item->group != item[-1].group ||
                      item->part == item[-1].part);
            sizes[item->part]++;
        }
        for (int part = 0; part < parts; part++) {
            cr_assert_eq(sizes[part] > 0, weights[part] > 0, "seed %d", seed);
            if (largest == 1 && deck->count >= sum)
                cr_assert_lt(fabs(sizes[part] - deck->count * weights[part] / sum), 1, "seed %d",
                             seed);
        }
    }
}
