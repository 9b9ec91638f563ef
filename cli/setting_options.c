#include "cli/setting_options.h"

#include "experiment/runs/settings_file.h"
#include "experiment/study/arms.h"

enum { KEY_FILE = 810, KEY_FIRST_SETTING };

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    RunSettings *settings = state->input;
    Error error;
    if (key >= KEY_FIRST_SETTING && key < KEY_FIRST_SETTING + SETTING_COUNT) {
        if (!setting_set(settings, key - KEY_FIRST_SETTING, value ? value : "off", &error))
            argp_error(state, "--%s", error.message);
    } else if (key == KEY_FILE) {
        if (state->hook)
            argp_error(state, "give --settings once");
        state->hook = (char *)option_path(state, "--settings", value);
    } else if (key == ARGP_KEY_END && state->hook) {
        const RunSettings options = *settings;
        if (!settings_read(state->hook, settings, &error) ||
            !settings_override(settings, &options, &error))
            argp_failure(state, error.kind == ERROR_USAGE ? EXIT_USAGE : 1, 0, "%s", error.message);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static struct argp_option option_for(SettingId id, bool of_study)
{
    const Setting *setting = &SETTINGS[id];
    g_autofree char *name =
        g_strconcat(setting->kind == VALUE_SWITCH ? "no-" : "", setting->name, NULL);
    const char *help = of_study && id == SETTING_EPOCHS
                           ? "Each run's steps, as passes over all of train (default: 30)"
                           : setting->help;
    const bool hidden = of_study && (study_refusal(id) || id == SETTING_SELF_TRAINING);
    return (struct argp_option){.name = g_intern_string(name),
                                .key = KEY_FIRST_SETTING + (int)id,
                                .arg = setting->argument,
                                .flags = hidden ? OPTION_HIDDEN : 0,
                                .doc = help};
}

const struct argp *settings_parser(bool of_study)
{
    static struct argp_option options[SETTING_COUNT + 4];
    static const struct argp parser = {.options = options, .parser = parse};
    struct argp_option *next = options;
    *next++ = (struct argp_option){"settings",
                                   KEY_FILE,
                                   "FILE",
                                   0,
                                   "Take settings from a file of lines such as `lr: 0.001`; each "
                                   "run keeps its own as settings.yaml",
                                   0};
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (id == SETTING_OPTIMISER || id == SETTING_AUGMENTATION)
            *next++ = (struct argp_option){
                .doc = id == SETTING_OPTIMISER ? "The recipe, which gives these their defaults:"
                                               : "The recipe's augmentation:"};
        *next++ = option_for(id, of_study);
    }
    return &parser;
}
