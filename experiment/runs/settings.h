// A training's settings. One table serves the options, the settings file, what a run stores and
// what a study can vary.
#pragma once

#include "base/error.h"

#include <jansson.h>

typedef enum {
    SETTING_MODEL,
    SETTING_BACKBONE,
    SETTING_GCFM,
    SETTING_WEIGHTS,
    SETTING_RECIPE,
    SETTING_SIZE,
    SETTING_CROP,
    SETTING_BATCH,
    SETTING_EPOCHS,
    SETTING_MINUTES,
    SETTING_STEPS,
    SETTING_SEED,
    SETTING_SUBSET,
    SETTING_FOLD,
    SETTING_SELF_TRAINING,
    SETTING_OPTIMISER, // from here on, a recipe gives the defaults
    SETTING_LR,
    SETTING_FINAL_LR,
    SETTING_MOMENTUM,
    SETTING_WEIGHT_DECAY,
    SETTING_WARM_UP_STEPS,
    SETTING_WARM_UP_EPOCHS,
    SETTING_ACCUMULATE,
    SETTING_EMA_DECAY,
    SETTING_BOX_LOSS,
    SETTING_OBJECT_LOSS,
    SETTING_CLASS_LOSS,
    SETTING_VALIDATIONS,
    SETTING_AUGMENTATION,
    SETTING_MOSAIC,
    SETTING_FLIP,
    SETTING_ZOOM,
    SETTING_ZOOM_OCTAVES,
    SETTING_SHIFT,
    SETTING_HUE,
    SETTING_SATURATION,
    SETTING_BRIGHTNESS,
    SETTING_TONE,
    SETTING_COUNT
} SettingId;

// A switch is "on" or "off". Weights are WEIGHTS_NONE, STARTER_RUN or a path.
typedef enum { VALUE_CHOICE, VALUE_SWITCH, VALUE_INTEGER, VALUE_NUMBER, VALUE_WEIGHTS } ValueKind;
#define WEIGHTS_NONE "none"

typedef struct {
    const char *name, *argument, *help;
    ValueKind kind;
    double low, high;
    size_t in_recipe;           // the offset of its int or double in a Recipe; 0 if it has none
    const char *const *choices; // NULL-terminated
} Setting;
extern const Setting SETTINGS[SETTING_COUNT];

// Each value is interned text in one spelling, so equal values are equal pointers. NULL leaves the
// choice to cit.
typedef struct {
    const char *values[SETTING_COUNT];
} RunSettings;

// In any letter case, and with any punctuation. An unknown name is a usage error.
bool setting_named(const char *name, SettingId *id, Error *error);

// A wrong value is a usage error, which begins with the setting's name.
bool setting_set(RunSettings *settings, SettingId id, const char *text, Error *error);
// For values that cit itself has chosen.
void setting_put(RunSettings *settings, SettingId id, const char *text);
void setting_put_number(RunSettings *settings, SettingId id, double value);
void setting_put_integer(RunSettings *settings, SettingId id, int64_t value);

bool setting_is(const RunSettings *settings, SettingId id, const char *text);
// Each is 0 if there is no value.
double setting_number(const RunSettings *settings, SettingId id);
int64_t setting_integer(const RunSettings *settings, SettingId id);
// -1 if there is none.
int setting_choice(const RunSettings *settings, SettingId id);

// The path of the starting weights; NULL if they are no file.
const char *settings_weights_file(const RunSettings *settings);
// The path may look like one of the words.
void settings_put_weights_file(RunSettings *settings, const char *path);

// `below`, with every value that `above` has.
RunSettings settings_overlaid(RunSettings below, const RunSettings *above);

// The same for a user's later choices. A budget replaces the whole earlier budget, and a size its
// crop. It refuses to change the recipe, optimiser or augmentation, since the values that came with
// it would stay.
bool settings_override(RunSettings *settings, const RunSettings *later, Error *error);

// As they are stored: an object of texts. What cannot be read back is left to cit.
json_t *settings_to_json(const RunSettings *settings);
RunSettings settings_from_json(const json_t *object);
// The same as text, which the caller frees. NULL reads as no values.
char *settings_to_text(const RunSettings *settings);
RunSettings settings_from_text(const char *text);
