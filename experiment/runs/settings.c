#include "experiment/runs/settings.h"

#include "db/dataset.h"
#include "formats/csv.h"
#include "formats/json_values.h"
#include "formats/label_values.h"
#include "model/contents.h"
#include "model/starter/starter.h"
#include "model/train/recipe.h"
#include "model/train/train.h"

#define CHOICES(...)                                                                               \
    .kind = VALUE_CHOICE, .choices = (const char *const[])                                         \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define IN_RECIPE(member) offsetof(Recipe, member)

const Setting SETTINGS[SETTING_COUNT] = {
    [SETTING_MODEL] = {"model", "n|s", "n trains on a laptop (the default); s is the paper's",
                       CHOICES("n", "s")},
    [SETTING_BACKBONE] = {"backbone", "NAME", "nextvit (the default), or YOLOv5's cspdarknet",
                          CHOICES("nextvit", "cspdarknet")},
    [SETTING_GCFM] = {"gcfm", NULL, "Leave out the global context fusion module",
                      .kind = VALUE_SWITCH},
    [SETTING_WEIGHTS] = {"weights", "FILE|none",
                         "Start from a cit model or timm's Next-ViT, or from scratch (default for "
                         "n: starter, the built-in model)",
                         .kind = VALUE_WEIGHTS},
    [SETTING_RECIPE] = {"recipe", "NAME", "default, or paper: s at 640 px for 600 epochs of SGD",
                        CHOICES("default", "paper")},
    [SETTING_SIZE] = {"size", "PX",
                      "A photo's longer side in the network (default: from the labels)",
                      .kind = VALUE_INTEGER, 1, MAX_SIZE},
    [SETTING_CROP] = {"crop", "PX", "Train on crops of this side, and detect in such tiles",
                      .kind = VALUE_INTEGER, 1, MAX_TILE},
    [SETTING_BATCH] = {"batch", "N", "Photos a step", .kind = VALUE_INTEGER, 1, TRAIN_MAX_BATCH},
    [SETTING_EPOCHS] = {"epochs", "N", "Passes over train; with --minutes, whichever ends first",
                        .kind = VALUE_INTEGER, 1, 1e6},
    [SETTING_MINUTES] = {"minutes", "M", "Fit the training into this time", .kind = VALUE_NUMBER,
                         0.001, 1e6},
    [SETTING_STEPS] = {"steps", "N", "Train for this many batches, in place of --epochs",
                       .kind = VALUE_INTEGER, 1, G_MAXINT},
    [SETTING_SEED] = {"seed", "N",
                      "With --epochs, the same seed gives the same weights (default: 0)",
                      .kind = VALUE_INTEGER, 0, (double)G_MAXINT64},
    [SETTING_SUBSET] = {"subset", "NAME", "Train on one subset, such as severe-occlusion",
                        .kind = VALUE_CHOICE, .choices = SUBSET_NAMES},
    [SETTING_FOLD] = {"fold", "N", "Validate on this fold of the split, and train on the others",
                      .kind = VALUE_INTEGER, 1, G_MAXINT},
    [SETTING_SELF_TRAINING] = {"self-training", NULL, "Learn from the labelled photos only",
                               .kind = VALUE_SWITCH},

    [SETTING_OPTIMISER] = {"optimiser", "NAME",
                           "muon (n only), adamw or sgd, with its own usual --lr, --momentum and "
                           "--weight-decay",
                           CHOICES("muon", "adamw", "sgd")},
    [SETTING_LR] = {"lr", "RATE", "The learning rate after the warm-up", .kind = VALUE_NUMBER, 1e-9,
                    10, IN_RECIPE(rate)},
    [SETTING_FINAL_LR] = {"final-lr", "FRACTION", "The last learning rate, as a fraction of --lr",
                          .kind = VALUE_NUMBER, 0, 1, IN_RECIPE(final_rate_fraction)},
    [SETTING_MOMENTUM] = {"momentum", "X", "The optimiser's momentum", .kind = VALUE_NUMBER, 0,
                          0.999, IN_RECIPE(momentum)},
    [SETTING_WEIGHT_DECAY] = {"weight-decay", "X", "The optimiser's weight decay",
                              .kind = VALUE_NUMBER, 0, 1, IN_RECIPE(weight_decay)},
    [SETTING_WARM_UP_STEPS] = {"warm-up-steps", "N",
                               "Steps of warm-up; it takes at most a fifth of the run",
                               .kind = VALUE_INTEGER, 0, 1e6, IN_RECIPE(warm_up_steps)},
    [SETTING_WARM_UP_EPOCHS] = {"warm-up-epochs", "N", "Epochs of warm-up, if that is longer",
                                .kind = VALUE_INTEGER, 0, 1e6, IN_RECIPE(warm_up_epochs)},
    [SETTING_ACCUMULATE] = {"accumulate", "PHOTOS",
                            "Sum gradients over about this many photos; 0 is one batch",
                            .kind = VALUE_INTEGER, 0, 4096, IN_RECIPE(update_photos)},
    [SETTING_EMA_DECAY] = {"ema-decay", "X", "The decay of the weights' moving average",
                           .kind = VALUE_NUMBER, 0, 0.99999, IN_RECIPE(average_decay)},
    [SETTING_BOX_LOSS] = {"box-loss", "FACTOR", "Multiply the box loss by this",
                          .kind = VALUE_NUMBER, 0, 100, IN_RECIPE(loss_factors.box)},
    [SETTING_OBJECT_LOSS] = {"object-loss", "FACTOR", "Multiply the objectness loss by this",
                             .kind = VALUE_NUMBER, 0, 100, IN_RECIPE(loss_factors.object)},
    [SETTING_CLASS_LOSS] = {"class-loss", "FACTOR", "Multiply the class loss by this",
                            .kind = VALUE_NUMBER, 0, 100, IN_RECIPE(loss_factors.classes)},
    [SETTING_VALIDATIONS] = {"validations", "N", "Validations in the run; 0 is one an epoch",
                             .kind = VALUE_INTEGER, 0, 1e6, IN_RECIPE(validations)},

    [SETTING_AUGMENTATION] = {"augmentation", NULL, "Use no augmentation that is not asked for",
                              .kind = VALUE_SWITCH},
    [SETTING_MOSAIC] = {"mosaic", "FRACTION", "Use mosaics of four photos for this part of the run",
                        .kind = VALUE_NUMBER, 0, 1, IN_RECIPE(augmentation.mosaic_until)},
    [SETTING_FLIP] = {"flip", NULL, "Never mirror a photo", .kind = VALUE_SWITCH},
    [SETTING_ZOOM] = {"zoom", "X", "Zoom by 1 - X to 1 + X", .kind = VALUE_NUMBER, 0, 0.9,
                      IN_RECIPE(augmentation.scale)},
    [SETTING_ZOOM_OCTAVES] = {"zoom-octaves", "X", "Also zoom by up to 2 to the power of X",
                              .kind = VALUE_NUMBER, 0, 2, IN_RECIPE(augmentation.octaves)},
    [SETTING_SHIFT] = {"shift", "FRACTION", "Shift by up to this part of the side",
                       .kind = VALUE_NUMBER, 0, 0.5, IN_RECIPE(augmentation.shift)},
    [SETTING_HUE] = {"hue", "X", "Multiply the hue by 1 - X to 1 + X", .kind = VALUE_NUMBER, 0, 1,
                     IN_RECIPE(augmentation.hue)},
    [SETTING_SATURATION] = {"saturation", "X", "Multiply the saturation by 1 - X to 1 + X",
                            .kind = VALUE_NUMBER, 0, 1, IN_RECIPE(augmentation.saturation)},
    [SETTING_BRIGHTNESS] = {"brightness", "X", "Multiply the brightness by 1 - X to 1 + X",
                            .kind = VALUE_NUMBER, 0, 1, IN_RECIPE(augmentation.value)},
    [SETTING_TONE] = {"tone", "X",
                      "Change gamma by up to 2 to the power of X, and contrast and tint by less",
                      .kind = VALUE_NUMBER, 0, 2, IN_RECIPE(augmentation.tone)},
};

bool setting_named(const char *name, SettingId *id, Error *error)
{
    g_autofree char *wanted = g_strdelimit(csv_key(name), "z", 's'); // as in "optimizer"
    g_autoptr(GString) names = g_string_new(NULL);
    for (*id = 0; *id < SETTING_COUNT; ++*id) {
        g_autofree char *key = g_strdelimit(csv_key(SETTINGS[*id].name), "z", 's');
        if (g_str_equal(key, wanted))
            return true;
        g_string_append_printf(names, "%s%s", *id ? ", " : "", SETTINGS[*id].name);
    }
    return fail_usage(error, "there is no setting '%.60s'; the settings are: %s", name, names->str);
}

void setting_put(RunSettings *settings, SettingId id, const char *text)
{
    settings->values[id] = g_intern_string(text);
}

void setting_put_number(RunSettings *settings, SettingId id, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    setting_put(settings, id, g_ascii_formatd(text, sizeof text, "%.15g", value + 0.0));
}

void setting_put_integer(RunSettings *settings, SettingId id, int64_t value)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, value);
    setting_put(settings, id, digits);
}

static bool set_choice(RunSettings *settings, SettingId id, const char *text, Error *error)
{
    const Setting *setting = &SETTINGS[id];
    for (const char *const *choice = setting->choices; *choice; choice++) {
        if (g_ascii_strcasecmp(text, *choice) == 0) {
            setting_put(settings, id, *choice);
            return true;
        }
    }
    g_autofree char *all = g_strjoinv(", ", (char **)setting->choices);
    return fail_usage(error, "%s takes one of %s, not '%s'", setting->name, all, text);
}

static bool set_switch(RunSettings *settings, SettingId id, const char *text, Error *error)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            setting_put(settings, id, words[i % 2]);
            return true;
        }
    }
    return fail_usage(error, "%s takes on or off, not '%s'", SETTINGS[id].name, text);
}

static bool set_integer(RunSettings *settings, SettingId id, const char *text, Error *error)
{
    const Setting *setting = &SETTINGS[id];
    const gint64 low = (gint64)setting->low;
    const gint64 high = setting->high > G_MAXINT ? G_MAXINT64 : (gint64)setting->high;
    gint64 value = 0;
    if (!g_ascii_string_to_signed(text, 10, low, high, &value, NULL))
        return fail_usage(error,
                          "%s takes a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                          ", not '%s'",
                          setting->name, low, high, text);
    setting_put_integer(settings, id, value);
    return true;
}

static bool set_number(RunSettings *settings, SettingId id, const char *text, Error *error)
{
    const Setting *setting = &SETTINGS[id];
    const double value = label_number(text);
    if (!(value >= setting->low && value <= setting->high))
        return fail_usage(error, "%s takes a number from %.10g to %.10g, not '%s'", setting->name,
                          setting->low, setting->high, text);
    setting_put_number(settings, id, value);
    return true;
}

// NULL unless the text is one of the words that stand for no file.
static const char *weights_word(const char *text)
{
    return g_ascii_strcasecmp(text, WEIGHTS_NONE) == 0  ? WEIGHTS_NONE
           : g_ascii_strcasecmp(text, STARTER_RUN) == 0 ? STARTER_RUN
                                                        : NULL;
}

static bool set_weights(RunSettings *settings, SettingId id, const char *text, Error *error)
{
    if (!*text || *text == '-')
        return fail_usage(error, "%s takes a path, not '%s'", SETTINGS[id].name, text);
    setting_put(settings, id, weights_word(text) ? weights_word(text) : text);
    return true;
}

bool setting_set(RunSettings *settings, SettingId id, const char *text, Error *error)
{
    static bool (*const setters[])(RunSettings *, SettingId, const char *, Error *) = {
        [VALUE_CHOICE] = set_choice, [VALUE_SWITCH] = set_switch,   [VALUE_INTEGER] = set_integer,
        [VALUE_NUMBER] = set_number, [VALUE_WEIGHTS] = set_weights,
    };
    return setters[SETTINGS[id].kind](settings, id, text, error);
}

bool setting_is(const RunSettings *settings, SettingId id, const char *text)
{
    return g_strcmp0(settings->values[id], text) == 0;
}

double setting_number(const RunSettings *settings, SettingId id)
{
    return settings->values[id] ? g_ascii_strtod(settings->values[id], NULL) : 0;
}

int64_t setting_integer(const RunSettings *settings, SettingId id)
{
    return settings->values[id] ? g_ascii_strtoll(settings->values[id], NULL, 10) : 0;
}

int setting_choice(const RunSettings *settings, SettingId id)
{
    for (int i = 0; SETTINGS[id].choices[i]; i++)
        if (setting_is(settings, id, SETTINGS[id].choices[i]))
            return i;
    return -1;
}

const char *settings_weights_file(const RunSettings *settings)
{
    const char *weights = settings->values[SETTING_WEIGHTS];
    return weights && !weights_word(weights) ? weights : NULL;
}

void settings_put_weights_file(RunSettings *settings, const char *path)
{
    g_autofree char *plain =
        g_strconcat(weights_word(path) || *path == '-' ? "./" : "", path, NULL);
    setting_put(settings, SETTING_WEIGHTS, plain);
}

RunSettings settings_overlaid(RunSettings below, const RunSettings *above)
{
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (above->values[id])
            below.values[id] = above->values[id];
    return below;
}

// Whether it gives other settings their defaults.
static bool leads(SettingId id)
{
    return id == SETTING_RECIPE || id == SETTING_OPTIMISER || id == SETTING_AUGMENTATION;
}

bool settings_override(RunSettings *settings, const RunSettings *later, Error *error)
{
    const char **values = settings->values;
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (leads(id) && values[id] && later->values[id] && values[id] != later->values[id])
            return fail_usage(error,
                              "%s is already set to %s, and other settings go with it; remove it "
                              "and them where it is set, to use %s",
                              SETTINGS[id].name, values[id], later->values[id]);
    if (later->values[SETTING_EPOCHS] || later->values[SETTING_MINUTES] ||
        later->values[SETTING_STEPS])
        values[SETTING_EPOCHS] = values[SETTING_MINUTES] = values[SETTING_STEPS] = NULL;
    if (later->values[SETTING_SIZE])
        values[SETTING_CROP] = NULL;
    *settings = settings_overlaid(*settings, later);
    return true;
}

// A path may be any bytes, which JSON cannot hold, so texts are escaped as in a URL.
json_t *settings_to_json(const RunSettings *settings)
{
    json_t *object = json_object();
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        const char *value = settings->values[id];
        g_autofree char *text = value ? g_uri_escape_string(value, "/ ", TRUE) : NULL;
        if (text)
            json_object_set_new(object, SETTINGS[id].name, json_string(text));
    }
    return object;
}

RunSettings settings_from_json(const json_t *object)
{
    RunSettings settings = {0};
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        const char *escaped = json_string_value(json_object_get(object, SETTINGS[id].name));
        g_autofree char *text = g_uri_unescape_string(escaped, NULL);
        if (text)
            setting_set(&settings, id, text, &(Error){0});
    }
    return settings;
}

char *settings_to_text(const RunSettings *settings)
{
    return json_line(settings_to_json(settings));
}

RunSettings settings_from_text(const char *text)
{
    g_autoptr(json_t) object = text ? json_loads(text, 0, NULL) : NULL;
    return settings_from_json(object);
}
