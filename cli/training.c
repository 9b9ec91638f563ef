#include "cli/training.h"

#include "base/words.h"
#include "cli/model_options.h"
#include "cli/stop.h"
#include "model/contents.h"

#include <stdlib.h>

enum {
    KEY_MODEL = 800,
    KEY_BACKBONE,
    KEY_NO_GCFM,
    KEY_RECIPE,
    KEY_MINUTES,
    KEY_EPOCHS,
    KEY_SIZE,
    KEY_BATCH,
    KEY_WEIGHTS,
    KEY_SEED,
    KEY_NAME,
    KEY_OUT,
    KEY_NO_SELF_TRAINING,
};

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    static const char *const models[] = {"n", "s", NULL}, *const recipes[] = {"default", "paper",
                                                                              NULL};
    static const char *const backbones[] = {"nextvit", "cspdarknet", NULL};
    TrainRequest *request = state->input;
    TrainSettings *settings = &request->settings;
    switch (key) {
    case ARGP_KEY_INIT:
        request->subset = SUBSET_NONE;
        state->child_inputs[0] = &request->device;
        return 0;
    case KEY_MODEL:
        settings->model = models[option_choice(state, "--model", value, models)];
        return 0;
    case KEY_BACKBONE:
        settings->backbone = backbones[option_choice(state, "--backbone", value, backbones)];
        return 0;
    case KEY_NO_GCFM:
        settings->no_gcfm = true;
        return 0;
    case KEY_RECIPE:
        settings->recipe = recipes[option_choice(state, "--recipe", value, recipes)];
        return 0;
    case KEY_SIZE:
        settings->size = (int)option_integer(state, "--size", value, 1, MAX_SIZE);
        return 0;
    case KEY_BATCH:
        settings->batch = (int)option_integer(state, "--batch", value, 1, TRAIN_MAX_BATCH);
        return 0;
    case KEY_WEIGHTS:
        settings->weights =
            g_ascii_strcasecmp(value, "none") == 0 ? NULL : option_path(state, "--weights", value);
        request->has_weights = true;
        return 0;
    case KEY_SEED:
        settings->seed = option_integer(state, "--seed", value, 0, G_MAXLONG);
        request->has_seed = true;
        return 0;
    case ARGP_KEY_END:
        settings->starter = !request->has_weights && train_suits_starter(settings);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"model", KEY_MODEL, "n|s", 0, "n trains on a laptop (the default); s is the paper's", 0},
    {"backbone", KEY_BACKBONE, "NAME", 0, "nextvit (the default), or YOLOv5's cspdarknet", 0},
    {"no-gcfm", KEY_NO_GCFM, NULL, 0, "Leave out the global context fusion module", 0},
    {"recipe", KEY_RECIPE, "NAME", 0, "default, or paper: s at 640 px for 600 epochs of SGD", 0},
    {"size", KEY_SIZE, "PX", 0, "A photo's longer side in the network (default: from the labels)",
     0},
    {"batch", KEY_BATCH, "N", 0, "Photos a step", 0},
    {"weights", KEY_WEIGHTS, "FILE|none", 0,
     "Start from a cit model or timm's Next-ViT, or from scratch (default for n: the starter "
     "model)",
     0},
    {"seed", KEY_SEED, "N", 0, "With --epochs, the same seed gives the same weights (default: 0)",
     0},
    {0},
};
static const struct argp_child children[] = {{.argp = &DEVICE_PARSER}, {0}};
static const struct argp shared = {.options = options, .parser = parse, .children = children};

// The options that mean one thing for a run and another for a study.
// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse_extent(int key, char *value, struct argp_state *state)
{
    TrainRequest *request = state->input;
    TrainSettings *settings = &request->settings;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = request;
        return 0;
    case KEY_MINUTES:
        settings->minutes = option_number(state, "--minutes", value, 0.001, 1e6);
        return 0;
    case KEY_EPOCHS:
        settings->epochs = (int)option_integer(state, "--epochs", value, 1, 1000000);
        return 0;
    case KEY_NO_SELF_TRAINING:
        request->no_self_training = true;
        return 0;
    case KEY_NAME:
        request->name = value;
        return 0;
    case KEY_OUT:
        request->out = option_path(state, "--out", value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option of_a_run[] = {
    {"minutes", KEY_MINUTES, "M", 0, "Fit the training into this time", 0},
    {"epochs", KEY_EPOCHS, "N", 0, "Passes over train; with --minutes, whichever ends first", 0},
    {"no-self-training", KEY_NO_SELF_TRAINING, NULL, 0, "Learn from the labelled photos only", 0},
    {"name", KEY_NAME, "NAME", 0, "The run's name (default: run-1, run-2...)", 0},
    {"out", KEY_OUT, "FILE", 0, "Also write the best weights here", 0},
    {0},
};
// The hidden ones are read so that study_check can say why it refuses them.
static const struct argp_option of_a_study[] = {
    {"minutes", KEY_MINUTES, "M", OPTION_HIDDEN, NULL, 0},
    {"epochs", KEY_EPOCHS, "N", 0, "Each run's steps, as passes over all of train (default: 30)",
     0},
    {"name", KEY_NAME, "NAME", 0, "The study's name (default: its kind)", 0},
    {"out", KEY_OUT, "FILE", OPTION_HIDDEN, NULL, 0},
    {0},
};
static const struct argp_child the_rest[] = {{.argp = &shared}, {0}};
const struct argp TRAINING_PARSER = {
    .options = of_a_run, .parser = parse_extent, .children = the_rest};
const struct argp STUDY_TRAINING_PARSER = {
    .options = of_a_study, .parser = parse_extent, .children = the_rest};

int train_until_stopped(Training *training, const CommonOptions *common, TrainingOutcome *outcome)
{
    Error error;
    const bool ok = training_run(training, stop_defer(), outcome, &error);
    stop_allow();
    if (!ok)
        return command_failed(&error);
    if (outcome->result.finished)
        return EXIT_SUCCESS;
    if (outcome->study) {
        progress_note(terminal_progress(),
                      "Stopped and saved. To go on, give the same command again.");
        return EXIT_INTERRUPTED;
    }
    const bool default_db = g_str_equal(common->db, "cit.db");
    g_autofree char *name = shell_word(outcome->run), *db = shell_word(common->db);
    progress_note(terminal_progress(),
                  "Stopped and saved. To go on: cit-train --resume --name %s%s%s", name,
                  default_db ? "" : " --db ", default_db ? "" : db);
    return EXIT_INTERRUPTED;
}
