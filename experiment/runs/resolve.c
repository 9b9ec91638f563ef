#include "experiment/runs/resolve.h"

#include "model/starter/starter.h"

TrainSettings settings_for_training(const RunSettings *settings)
{
    TrainSettings train = {.model = settings->values[SETTING_MODEL],
                           .backbone = settings->values[SETTING_BACKBONE],
                           .no_gcfm = setting_is(settings, SETTING_GCFM, "off"),
                           .recipe = settings->values[SETTING_RECIPE],
                           .weights = settings_weights_file(settings),
                           .minutes = setting_number(settings, SETTING_MINUTES),
                           .epochs = (int)setting_integer(settings, SETTING_EPOCHS),
                           .steps = (int)setting_integer(settings, SETTING_STEPS),
                           .size = (int)setting_integer(settings, SETTING_SIZE),
                           .crop = (int)setting_integer(settings, SETTING_CROP),
                           .batch = (int)setting_integer(settings, SETTING_BATCH),
                           .seed = setting_integer(settings, SETTING_SEED)};
    train.starter = settings->values[SETTING_WEIGHTS]
                        ? setting_is(settings, SETTING_WEIGHTS, STARTER_RUN)
                        : train_suits_starter(&train);
    if (train.steps) // or a small subset's epochs would end first
        train.epochs = 0;
    return train;
}

// A subset asks what some labels teach, and the paper's recipe stays the paper's.
bool settings_self_train(const RunSettings *settings)
{
    if (settings->values[SETTING_SELF_TRAINING])
        return setting_is(settings, SETTING_SELF_TRAINING, "on");
    return !settings->values[SETTING_SUBSET] && !setting_is(settings, SETTING_RECIPE, "paper");
}

// One optimiser's numbers would ruin another, so they come from the recipe that uses it.
static void use_optimiser(Recipe *recipe, const char *name)
{
    const Recipe *usual = recipe_named(g_str_equal(name, "sgd") ? "paper" : "default");
    recipe->optimiser = usual->optimiser;
    recipe->muon_step = g_str_equal(name, "muon") ? usual->muon_step : 0;
    recipe->rate = usual->rate;
    recipe->fine_tuning_rate = usual->fine_tuning_rate;
    recipe->momentum = usual->momentum;
    recipe->weight_decay = usual->weight_decay;
    recipe->warm_up_bias_rate = usual->warm_up_bias_rate;
    recipe->warm_up_momentum = usual->warm_up_momentum;
}

Recipe settings_recipe(const RunSettings *settings)
{
    Recipe recipe = *recipe_named(settings->values[SETTING_RECIPE]);
    if (settings->values[SETTING_OPTIMISER])
        use_optimiser(&recipe, settings->values[SETTING_OPTIMISER]);
    if (setting_is(settings, SETTING_AUGMENTATION, "off"))
        recipe.augmentation = (Augmentation){.no_flip = true};
    if (settings->values[SETTING_FLIP])
        recipe.augmentation.no_flip = setting_is(settings, SETTING_FLIP, "off");
    if (settings->values[SETTING_LR])
        recipe.fine_tuning_rate = 0;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        void *member = (char *)&recipe + SETTINGS[id].in_recipe;
        if (!SETTINGS[id].in_recipe || !settings->values[id])
            continue;
        if (SETTINGS[id].kind == VALUE_INTEGER)
            *(int *)member = (int)setting_integer(settings, id);
        else
            *(double *)member = setting_number(settings, id);
    }
    if (recipe.optimiser != OPTIMISER_NESTEROV) // Adam's correction takes it to be constant
        recipe.warm_up_momentum = recipe.momentum;
    return recipe;
}

static void put_recipe(RunSettings *full, const TrainSettings *settled)
{
    Recipe recipe = settings_recipe(full);
    recipe.rate = recipe_peak_rate(&recipe, settled->starter || settled->weights);
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        const void *member = (const char *)&recipe + SETTINGS[id].in_recipe;
        if (SETTINGS[id].in_recipe)
            setting_put_number(full, id,
                               SETTINGS[id].kind == VALUE_INTEGER ? *(const int *)member
                                                                  : *(const double *)member);
    }
    setting_put(full, SETTING_OPTIMISER,
                recipe.optimiser == OPTIMISER_NESTEROV      ? "sgd"
                : recipe_uses_muon(&recipe, settled->model) ? "muon"
                                                            : "adamw");
    setting_put(full, SETTING_FLIP, recipe.augmentation.no_flip ? "off" : "on");
    if (!full->values[SETTING_AUGMENTATION])
        setting_put(full, SETTING_AUGMENTATION, "on");
}

RunSettings settings_in_full(const RunSettings *settings, const TrainSettings *settled)
{
    RunSettings full = *settings;
    setting_put(&full, SETTING_MODEL, settled->model);
    setting_put(&full, SETTING_BACKBONE, settled->backbone);
    setting_put(&full, SETTING_GCFM, settled->no_gcfm ? "off" : "on");
    setting_put(&full, SETTING_RECIPE, settled->recipe);
    const double numbers[] = {
        [SETTING_SIZE] = settled->size,       [SETTING_CROP] = settled->crop,
        [SETTING_BATCH] = settled->batch,     [SETTING_EPOCHS] = settled->epochs,
        [SETTING_MINUTES] = settled->minutes, [SETTING_STEPS] = settled->steps,
    };
    for (SettingId id = 0; id < G_N_ELEMENTS(numbers); id++)
        if (numbers[id] > 0)
            setting_put_number(&full, id, numbers[id]);
    put_recipe(&full, settled);
    return full;
}

static bool check_optimiser(const RunSettings *settings, const char *model, Error *error)
{
    const Recipe recipe = settings_recipe(settings);
    return !setting_is(settings, SETTING_OPTIMISER, "muon") || recipe_uses_muon(&recipe, model) ||
           fail_usage(error, "muon is for model n; give model s the optimiser adamw or sgd");
}

bool settings_check(const RunSettings *settings, Error *error)
{
    const TrainSettings train = settings_for_training(settings);
    const bool large = setting_is(settings, SETTING_MODEL, "s");
    if (train.starter && (large || setting_is(settings, SETTING_BACKBONE, "cspdarknet")))
        return fail_usage(error, "the starter is model n with nextvit; for another network, add "
                                 "--weights none");
    return train_check_settings(&train, error) &&
           (!train.model || check_optimiser(settings, train.model, error));
}

bool settings_check_settled(const RunSettings *settings, const TrainSettings *settled, Error *error)
{
    if (!check_optimiser(settings, settled->model, error))
        return false;
    if (setting_is(settings, SETTING_GCFM, "on") && settled->no_gcfm)
        return fail_usage(error,
                          "the weights %s have no GCFM; set gcfm to off, or start from others",
                          settled->weights);
    return true;
}
