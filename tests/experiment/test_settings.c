// Settings on their way to the trainer.
#include "experiment/runs/resolve.h"

#include <criterion/criterion.h>

// Recipes have padding, so they are compared by what is written down of them.
Test(settings, each_of_a_recipe_changes_it_and_nothing_else)
{
    const TrainSettings settled = {.model = "n", .backbone = "nextvit", .recipe = "default"};
    const RunSettings usual = settings_in_full(&(RunSettings){0}, &settled);
    for (SettingId id = SETTING_LR; id < SETTING_COUNT; id++) {
        if (!SETTINGS[id].in_recipe)
            continue;
        RunSettings asked = {0};
        const char *value = SETTINGS[id].kind == VALUE_INTEGER ? "7" : "0.07";
        cr_assert(setting_set(&asked, id, value, &(Error){0}));
        const RunSettings full = settings_in_full(&asked, &settled);
        for (SettingId other = 0; other < SETTING_COUNT; other++)
            cr_assert_eq(full.values[other] != usual.values[other], other == id, "%s and %s",
                         SETTINGS[id].name, SETTINGS[other].name);
    }
}

Test(settings, a_given_rate_holds_for_fine_tuning_too)
{
    RunSettings asked = {0};
    setting_put(&asked, SETTING_LR, "0.02");
    const Recipe recipe = settings_recipe(&asked);
    const Moment moment = {.warm_up = 1, .batch = 8, .fine_tuning = true};
    cr_assert_float_eq(recipe_update(&recipe, moment, NULL).rate, 0.02, 1e-7);
}

Test(settings, adams_decay_and_momentum_are_the_given_ones_at_every_step)
{
    RunSettings asked = {0};
    setting_put(&asked, SETTING_ACCUMULATE, "1");
    setting_put(&asked, SETTING_WEIGHT_DECAY, "0.25");
    setting_put(&asked, SETTING_MOMENTUM, "0.5");
    const Recipe recipe = settings_recipe(&asked);
    const UpdateStep first = recipe_update(&recipe, (Moment){.batch = 8}, NULL);
    cr_assert(first.weight_decay == 0.25F && first.momentum == 0.5F);
}

Test(settings, a_loss_factor_reaches_either_head)
{
    RunSettings asked = {0};
    setting_put(&asked, SETTING_BOX_LOSS, "2");
    const Recipe recipe = settings_recipe(&asked);
    for (int anchor_free = 0; anchor_free < 2; anchor_free++) {
        Head usual = {.anchor_free = anchor_free}, doubled = usual;
        recipe_set_gains(recipe_named(NULL), 640, &usual);
        recipe_set_gains(&recipe, 640, &doubled);
        cr_assert(doubled.box_gain == 2 * usual.box_gain &&
                  doubled.object_gain == usual.object_gain);
    }
}

Test(settings, without_augmentation_only_what_is_asked_for_remains)
{
    RunSettings asked = {0};
    setting_put(&asked, SETTING_AUGMENTATION, "off");
    setting_put(&asked, SETTING_HUE, "0.1");
    const Augmentation left = settings_recipe(&asked).augmentation;
    cr_assert(left.hue == 0.1 && left.no_flip && left.mosaic_until == 0 && left.scale == 0);
}
