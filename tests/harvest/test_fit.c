#include "count/harvest/fit.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum { PAIRS = 12 };

static const Pair TWO_BLOCKS[PAIRS] = {{0, 40, 95},   {0, 55, 108}, {0, 80, 171},  {0, 120, 228},
                                       {0, 150, 322}, {0, 62, 131}, {1, 30, 104},  {1, 45, 121},
                                       {1, 90, 230},  {1, 70, 168}, {1, 140, 309}, {1, 10, 58}};

Test(harvest_fit, exact_lines_are_found_and_have_no_error)
{
    const Pair pairs[] = {{0, 10, 25}, {0, 20, 45}, {0, 50, 105}, {2, 10, 60}, {2, 30, 100}};
    g_autoptr(Fit) fit = fit_new(pairs, 5, 3);
    cr_assert_float_eq(fit_summary(fit).slope, 2, 1e-9);
    cr_assert_eq(fit_summary(fit).freedom, 2);
    cr_assert_float_eq(fit_predict(fit, 0, (Stand){10, 300}), 650, 1e-6);
    cr_assert_float_eq(fit_predict(fit, 2, (Stand){1, 0}), 40, 1e-6);
    cr_assert(isnan(fit_predict(fit, 1, (Stand){1, 10})));
    cr_assert_float_eq(fit_variance(fit, (Stand[]){{10, 300}, {0, 0}, {5, 90}}), 0, 1e-9);
    cr_assert_eq(fit_outlier(fit, &(double){0}), -1);
}

Test(harvest_fit, each_lines_residuals_sum_to_zero)
{
    g_autoptr(Fit) fit = fit_new(TWO_BLOCKS, PAIRS, 2);
    double sums[2] = {0};
    for (const Pair *pair = TWO_BLOCKS; pair < TWO_BLOCKS + PAIRS; pair++)
        sums[pair->line] += pair->hand - fit_predict(fit, pair->line, (Stand){1, pair->camera});
    cr_assert_float_eq(sums[0], 0, 1e-6);
    cr_assert_float_eq(sums[1], 0, 1e-6);
}

Test(harvest_fit, the_leave_one_out_error_is_that_of_fitting_again)
{
    double errors = 0;
    for (int left = 0; left < PAIRS; left++) {
        Pair others[PAIRS];
        memcpy(others, TWO_BLOCKS, sizeof others);
        const Pair pair = others[left];
        others[left] = others[PAIRS - 1];
        g_autoptr(Fit) fit = fit_new(others, PAIRS - 1, 2);
        errors += fabs(pair.hand - fit_predict(fit, pair.line, (Stand){1, pair.camera})) / PAIRS;
    }
    g_autoptr(Fit) fit = fit_new(TWO_BLOCKS, PAIRS, 2);
    cr_assert_float_eq(fit_summary(fit).left_out_error, errors, 0.01 * errors);
}

static double predicted_sum(const Pair *pairs, const Stand stands[2])
{
    g_autoptr(Fit) fit = fit_new(pairs, PAIRS, 2);
    return fit_predict(fit, 0, stands[0]) + fit_predict(fit, 1, stands[1]);
}

// The prediction is linear in the hand counts, so nudging each gives its coefficient.
Test(harvest_fit, a_sums_variance_is_that_of_the_hand_counts_in_it)
{
    const Stand stands[] = {{100, 12000}, {40, 1500}};
    g_autoptr(Fit) fit = fit_new(TWO_BLOCKS, PAIRS, 2);
    double variance = 0;
    for (int i = 0; i < PAIRS; i++) {
        Pair nudged[PAIRS];
        memcpy(nudged, TWO_BLOCKS, sizeof nudged);
        nudged[i].hand++;
        variance += pow(predicted_sum(nudged, stands) - predicted_sum(TWO_BLOCKS, stands), 2) *
                    fit_noise(fit, nudged[i].line, (Stand){1, nudged[i].camera});
    }
    cr_assert_gt(variance, 0);
    cr_assert_float_eq(fit_variance(fit, stands), variance, 1e-6 * variance);
}

Test(harvest_fit, equal_camera_counts_have_no_line)
{
    cr_assert_null(fit_new((Pair[]){{0, 7, 10}, {0, 7, 20}, {0, 7, 15}, {0, 7, 12}}, 4, 1));
}
