#include "cli/model_options.h"

#include "model/device.h"
#include "model/starter/starter.h"

enum { KEY_WEIGHTS = 600, KEY_RUN, KEY_CONF, KEY_DEVICE };

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse_model(int key, char *value, struct argp_state *state)
{
    ModelChoice *choice = state->input;
    switch (key) {
    case KEY_WEIGHTS:
        if (g_ascii_strcasecmp(value, STARTER_RUN) == 0 && !choice->run)
            choice->run = value;
        else
            choice->weights = option_path(state, "--weights", value);
        return 0;
    case KEY_RUN:
        choice->run = value;
        return 0;
    case KEY_CONF:
        choice->threshold = option_number(state, "--conf", value, 0, 1);
        choice->has_threshold = true;
        return 0;
    case ARGP_KEY_END:
        if (choice->weights && choice->run)
            argp_error(state, "choose one of --weights and --run");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option model_options[] = {
    {"run", KEY_RUN, "NAME", 0,
     "The run to use, or starter for the built-in model (default: the current one)", 0},
    {"weights", KEY_WEIGHTS, "FILE", 0, "A weights file to use in place of a run", 0},
    {"conf", KEY_CONF, "SCORE", 0,
     "The lowest score that counts (default: that of the best F1 on val; pre-labels take half)", 0},
    {0},
};
const struct argp MODEL_PARSER = {.options = model_options, .parser = parse_model};

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse_device(int key, char *value, struct argp_state *state)
{
    if (key != KEY_DEVICE)
        return ARGP_ERR_UNKNOWN;
    Error error;
    if (!device_parse(value, &(DeviceChoice){0}, &error))
        argp_error(state, "%s", error.message);
    *(const char **)state->input = value;
    return 0;
}

static const struct argp_option device_options[] = {
    {"device", KEY_DEVICE, "NAME", 0, "auto (the default), cpu or cuda[:N]", 0},
    {0},
};
const struct argp DEVICE_PARSER = {.options = device_options, .parser = parse_device};

bool model_of_options(const CommonOptions *common, const ModelChoice *choice, ChosenModel *chosen,
                      Error *error)
{
    // A misspelt --db must not give the starter's boxes in place of the user's model's.
    if (common->db_given && !choice->weights && !g_file_test(common->db, G_FILE_TEST_EXISTS))
        return fail(error, "%s: no such dataset; check the name, or leave --db out", common->db);
    return model_choose(common->db, choice, chosen, terminal_progress(), error);
}
