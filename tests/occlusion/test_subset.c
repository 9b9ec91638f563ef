#include "occlusion/subset.h"

#include <criterion/criterion.h>

static const Settings paper = {0.1, 0.6, 0.3};

// Each pair is one fruit's occlusion and overlap.
static Subset subset_from(const double (*pairs)[2], int count)
{
    Fruit fruit[16] = {0};
    for (int i = 0; i < count; i++)
        fruit[i] = (Fruit){.given = {pairs[i][0], NAN, NAN}, .estimated = {NAN, pairs[i][1], NAN}};
    return subset_of(fruit, count, paper);
}

#define SUBSET(...)                                                                                \
    subset_from((const double[][2]){__VA_ARGS__}, G_N_ELEMENTS(((const double[][2]){__VA_ARGS__})))

Test(subset, a_fruit_is_hidden_from_10_percent_and_severely_above_60)
{
    cr_assert_eq(SUBSET({0.099, 0.099}), SUBSET_CLEAR);
    cr_assert_eq(SUBSET({0.1, 0}), SUBSET_OCCLUSION);
    cr_assert_eq(SUBSET({0.6, 0}), SUBSET_OCCLUSION);
    cr_assert_eq(SUBSET({0.61, 0}), SUBSET_SEVERE_OCCLUSION);
    cr_assert_eq(SUBSET({0, 0.1}), SUBSET_OVERLAP);
    cr_assert_eq(SUBSET({0, 0.6}), SUBSET_OVERLAP);
    cr_assert_eq(SUBSET({0, 0.61}, {0, 0}, {0, 0.2}, {0, 0.2}, {0, 0.2}), SUBSET_SEVERE_OVERLAP);
}

Test(subset, severe_occlusion_takes_over_30_percent_of_the_occluded_fruit_only)
{
    cr_assert_eq(SUBSET({0.7, 0}, {0.7, 0}, {0.7, 0}, {0.2, 0}, {0.2, 0}, {0.2, 0}, {0.2, 0},
                        {0.2, 0}, {0.2, 0}, {0.2, 0}),
                 SUBSET_OCCLUSION);
    cr_assert_eq(SUBSET({0.7, 0}, {0.2, 0}, {0.2, 0}, {0, 0}, {0, 0}), SUBSET_SEVERE_OCCLUSION);
}

Test(subset, of_two_causes_the_larger_sum_wins_and_a_severe_one_beats_a_plain_one)
{
    cr_assert_eq(SUBSET({0.7, 0}, {0, 0.65}), SUBSET_SEVERE_OCCLUSION);
    cr_assert_eq(SUBSET({0.7, 0.3}, {0, 0.65}), SUBSET_SEVERE_OVERLAP);
    cr_assert_eq(SUBSET({0.5, 0.2}, {0, 0.2}), SUBSET_OCCLUSION);
    cr_assert_eq(SUBSET({0.3, 0.2}, {0, 0.2}), SUBSET_OVERLAP);
    cr_assert_eq(SUBSET({0.7, 0.5}, {0, 0.5}), SUBSET_SEVERE_OCCLUSION);
}

Test(subset, unknown_takes_over_half_of_the_fruit_and_no_severe_rule)
{
    cr_assert_eq(SUBSET({NAN, 0.3}, {0, 0.3}), SUBSET_OVERLAP);
    cr_assert_eq(SUBSET({NAN, 0.3}, {NAN, 0.3}, {0.5, 0}), SUBSET_UNKNOWN);
    cr_assert_eq(SUBSET({NAN, 0.7}, {NAN, 0.3}), SUBSET_SEVERE_OVERLAP);
    cr_assert_eq(SUBSET({NAN, 0}, {NAN, 0}, {0.9, 0}), SUBSET_SEVERE_OCCLUSION);
}

Test(subset, difficult_fruit_do_not_vote_and_a_person_beats_an_estimate)
{
    const Fruit fruit[] = {{.difficult = true, .given = {0.9, 0.9}},
                           {.given = {0, 0}, .estimated = {0.9, 0.9}}};
    cr_assert_eq(subset_of(fruit, 2, paper), SUBSET_CLEAR);
    cr_assert_eq(subset_of(fruit, 1, paper), SUBSET_EMPTY);
    cr_assert_eq(subset_of(fruit, 0, paper), SUBSET_EMPTY);
}
