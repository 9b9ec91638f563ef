#include "cli/training.h"

#include "base/words.h"
#include "cli/model_options.h"
#include "cli/setting_options.h"
#include "cli/stop.h"

#include <stdlib.h>

enum { KEY_NAME = 800, KEY_OUT };

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    TrainRequest *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->device;
        state->child_inputs[1] = &request->settings;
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

const struct argp *training_parser(void)
{
    static const struct argp_option options[] = {
        {"name", KEY_NAME, "NAME", 0, "The run's name (default: run-1, run-2...)", 0},
        {"out", KEY_OUT, "FILE", 0, "Also write the best weights here", 0},
        {0},
    };
    static struct argp_child children[3] = {{.argp = &DEVICE_PARSER}};
    static const struct argp parser = {.options = options, .parser = parse, .children = children};
    children[1].argp = settings_parser(false);
    return &parser;
}

int train_until_stopped(Training *training, const CommonOptions *common, TrainingOutcome *outcome)
{
    Error error;
    const bool ok = training_run(training, stop_defer(), outcome, &error);
    stop_allow();
    if (!ok)
        return command_failed(&error);
    if (outcome->result.finished)
        return EXIT_SUCCESS;
    const bool default_db = g_str_equal(common->db, "cit.db");
    g_autofree char *name = shell_word(outcome->run), *db = shell_word(common->db);
    progress_note(terminal_progress(),
                  "Stopped and saved. To go on: cit-train --resume --name %s%s%s", name,
                  default_db ? "" : " --db ", default_db ? "" : db);
    return EXIT_INTERRUPTED;
}
