#include "model/train/recipe.h"

#include <glib.h>

static const Recipe recipes[] = {
    {
        .name = "default",
        .model = "n",
        .batch = 8,
        .optimiser = OPTIMISER_ADAMW,
        .muon_step = 0.4,
        .rate = 0.003,
        .fine_tuning_rate = 0.001,
        .final_rate_fraction = 0.01,
        .momentum = 0.9,
        .weight_decay = 0.05,
        .warm_up_steps = 200,
        .warm_up_momentum = 0.9,
        .average_decay = 0.998,
        .box_gain = 0.05,
        .object_gain = 1,
        .class_gain = 0.125,
        .loss_factors = {1, 1, 1},
        .augmentation = {.mosaic_until = 1,
                         .scale = 0.3,
                         .octaves = 0.4,
                         .shift = 0.1,
                         .hue = 0.015,
                         .saturation = 0.3,
                         .value = 0.3,
                         .tone = 0.4},
        .validations = 10,
    },
    {
        // For many varied photos and hours of training, as the starter model has.
        .name = "pretrain",
        .model = "n",
        .batch = 16,
        .optimiser = OPTIMISER_ADAMW,
        .muon_step = 0.4,
        .rate = 0.002,
        .final_rate_fraction = 0.01,
        .momentum = 0.9,
        .weight_decay = 0.05,
        .warm_up_steps = 300,
        .warm_up_momentum = 0.9,
        .average_decay = 0.999,
        .box_gain = 0.05,
        .object_gain = 1,
        .class_gain = 0.125,
        .loss_factors = {1, 1, 1},
        .augmentation = {.mosaic_until = 0.95,
                         .scale = 0.2,
                         .octaves = 0.6,
                         .shift = 0.1,
                         .hue = 0.06,
                         .saturation = 0.6,
                         .value = 0.4,
                         .tone = 0.6},
        .validations = 10,
    },
    {
        // What the paper states, and for the rest the settings of its baseline, YOLOv5s.
        .name = "paper",
        .model = "s",
        .keeps_anchors = true,
        .size = 640,
        .epochs = 600,
        .batch = 16,
        .update_photos = 64,
        .optimiser = OPTIMISER_NESTEROV,
        .rate = 0.01,
        .final_rate_fraction = 0.01,
        .momentum = 0.937,
        .weight_decay = 5e-4,
        .warm_up_epochs = 3,
        .warm_up_steps = 100,
        .warm_up_bias_rate = 0.1,
        .warm_up_momentum = 0.8,
        .average_decay = 0.9999,
        .average_ramp = 2000,
        .box_gain = 0.05,
        .object_gain = 1,
        .class_gain = 0.5,
        .loss_factors = {1, 1, 1},
        .augmentation = {.mosaic_until = 1,
                         .scale = 0.5,
                         .shift = 0.1,
                         .hue = 0.015,
                         .saturation = 0.7,
                         .value = 0.4},
    },
};

const Recipe *recipe_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++)
        if (!name || g_ascii_strcasecmp(name, recipes[i].name) == 0)
            return &recipes[i];
    return NULL;
}

void recipe_set_gains(const Recipe *recipe, int side, Head *head)
{
    // With anchors, the gains are stated for 640 px and 80 classes.
    const bool anchors = !head->anchor_free;
    const double box = anchors ? recipe->box_gain : 1.5;
    const double object = anchors ? recipe->object_gain * pow(side / 640.0, 2) : 0.2;
    const double classes = anchors ? recipe->class_gain * head->classes / 80 : 0.05;
    head->box_gain = (float)(box * recipe->loss_factors.box);
    head->object_gain = (float)(object * recipe->loss_factors.object);
    head->class_gain = (float)(classes * recipe->loss_factors.classes);
}

double recipe_peak_rate(const Recipe *recipe, bool fine_tuning)
{
    return fine_tuning && recipe->fine_tuning_rate > 0 ? recipe->fine_tuning_rate : recipe->rate;
}

// Muon's cost grows with the cube of a layer's width, and s is wide.
bool recipe_uses_muon(const Recipe *recipe, const char *model)
{
    return recipe->muon_step > 0 && g_str_equal(model, "n");
}

static double blend(double from, double to, double fraction)
{
    return from + (to - from) * fraction;
}

int recipe_batches_per_update(const Recipe *recipe, Moment moment)
{
    const double warm = (double)recipe->update_photos / moment.batch;
    return (int)MAX(1, lround(blend(1, warm, moment.warm_up)));
}

GArray *recipe_matrices(const Recipe *recipe, const char *model, const Graph *params)
{
    GArray *matrices = g_array_new(FALSE, FALSE, sizeof(Matrix));
    if (!recipe_uses_muon(recipe, model))
        return matrices;
    for (int i = 0; i < (int)params->params->len; i++) {
        const Param *param = graph_param(params, i);
        const int longer = MAX(param->out, param->in * param->kernel * param->kernel);
        const Matrix matrix = {param->offset, param->out, param->row_stride,
                               (float)(recipe->muon_step * sqrt(longer))};
        if (param->kind == PARAM_WEIGHT)
            g_array_append_val(matrices, matrix);
    }
    return matrices;
}

static double average_decay(const Recipe *recipe, double updates)
{
    if (recipe->average_ramp > 0)
        return recipe->average_decay * (1 - exp(-updates / recipe->average_ramp));
    return MIN(recipe->average_decay, updates / (updates + 10));
}

UpdateStep recipe_update(const Recipe *recipe, Moment moment, const GArray *matrices)
{
    const bool muon = matrices && matrices->len;
    const double variance_momentum = 0.99, count = (double)moment.updates + 1;
    const double peak = recipe_peak_rate(recipe, moment.fine_tuning);
    const double rate = peak * blend(1, recipe->final_rate_fraction, moment.done);
    // Gradients are sums over photos, and SGD's decay is added to them.
    const Moment warm = {.warm_up = 1, .batch = moment.batch};
    const double decay_scale =
        recipe->update_photos && recipe->optimiser == OPTIMISER_NESTEROV
            ? (double)moment.batch * recipe_batches_per_update(recipe, warm) / recipe->update_photos
            : 1;
    return (UpdateStep){
        .optimiser = muon ? OPTIMISER_MUON : recipe->optimiser,
        .matrices = muon ? &g_array_index(matrices, Matrix, 0) : NULL,
        .matrix_count = muon ? (int)matrices->len : 0,
        .rate = (float)blend(0, rate, moment.warm_up),
        .bias_rate = (float)blend(recipe->warm_up_bias_rate, rate, moment.warm_up),
        .weight_decay = (float)(recipe->weight_decay * decay_scale),
        .momentum = (float)blend(recipe->warm_up_momentum, recipe->momentum, moment.warm_up),
        .variance_momentum = (float)variance_momentum,
        .momentum_correction = (float)(1 - pow(recipe->momentum, count)),
        .variance_correction = (float)(1 - pow(variance_momentum, count)),
        .max_gradient_norm = 10,
        .average_decay = (float)average_decay(recipe, count),
    };
}
