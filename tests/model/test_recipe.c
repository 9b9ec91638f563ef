#include "model/train/recipe.h"

#include <criterion/criterion.h>

Test(recipe, the_papers_schedule)
{
    const Recipe *paper = recipe_named("paper");
    const Moment first = {0, 0, 0, .batch = 16}, middle = {0.5, 1, 1999, .batch = 16},
                 last = {1, 1, 6000, .batch = 16};
    const UpdateStep start = recipe_update(paper, first, NULL),
                     half = recipe_update(paper, middle, NULL);
    cr_assert(start.rate == 0 && start.bias_rate == 0.1F && start.momentum == 0.8F);
    cr_assert_eq(recipe_batches_per_update(paper, first), 1);
    cr_assert_eq(recipe_batches_per_update(paper, middle), 4);
    cr_assert_eq(half.optimiser, OPTIMISER_NESTEROV);
    cr_assert_float_eq(half.rate, 0.00505, 1e-8);
    cr_assert_float_eq(half.bias_rate, 0.00505, 1e-8);
    cr_assert_float_eq(half.momentum, 0.937, 1e-7);
    cr_assert_float_eq(half.weight_decay, 5e-4, 1e-9);
    cr_assert_float_eq(half.average_decay, 0.9999 * (1 - exp(-1)), 1e-7);
    cr_assert_float_eq(recipe_update(paper, last, NULL).rate, 1e-4, 1e-9);
    cr_assert_float_eq(recipe_update(paper, (Moment){1, 1, 0, .batch = 128}, NULL).weight_decay,
                       1e-3, 1e-9);

    Head head = {.classes = 2};
    recipe_set_gains(paper, 320, &head);
    cr_assert(head.box_gain == 0.05F && head.object_gain == 0.25F && head.class_gain == 0.0125F);
}

Test(recipe, a_short_run_has_a_moving_average_too)
{
    const Recipe *usual = recipe_named(NULL);
    cr_assert_float_eq(recipe_update(usual, (Moment){.updates = 489}, NULL).average_decay, 0.98,
                       1e-6);
    cr_assert_float_eq(recipe_update(usual, (Moment){.updates = 99999}, NULL).average_decay, 0.998,
                       1e-6);
}

Test(recipe, trained_weights_are_changed_more_gently)
{
    const Moment fresh = {.warm_up = 1, .batch = 8},
                 tuning = {.warm_up = 1, .batch = 8, .fine_tuning = true};
    cr_assert_float_eq(recipe_update(recipe_named(NULL), fresh, NULL).rate, 0.003, 1e-7);
    cr_assert_float_eq(recipe_update(recipe_named(NULL), tuning, NULL).rate, 0.001, 1e-7);
    cr_assert_float_eq(recipe_update(recipe_named("paper"), tuning, NULL).rate, 0.01, 1e-7);
}
