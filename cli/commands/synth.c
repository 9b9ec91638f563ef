#include "dataset/synth.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/size_option.h"
#include "image/scene.h"

#include <stdlib.h>

enum { KEY_COUNT = 256, KEY_SIZE, KEY_SEED };

typedef struct {
    const char *folder;
    SynthSettings settings;
} Options;

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    switch (key) {
    case KEY_COUNT:
        options->settings.count = (int)option_integer(state, "--count", value, 1, 200000);
        return 0;
    case KEY_SIZE:
        option_size(state, "--size", value, SCENE_MIN_SIDE, SCENE_MAX_SIDE,
                    &options->settings.width, &options->settings.height);
        return 0;
    case KEY_SEED:
        options->settings.seed = option_integer(state, "--seed", value, 0, G_MAXINT);
        return 0;
    case ARGP_KEY_ARG:
        if (options->folder || !*value)
            argp_error(state, "name one folder to fill; --count gives the number of photos");
        options->folder = value;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the folder to fill");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"count", KEY_COUNT, "N", 0, "How many photos (default: 200)", 0},
        {"size", KEY_SIZE, "WxH", 0, "Their size; one number makes squares (default: 640x480)", 0},
        {"seed", KEY_SEED, "N", 0, "The same seed gives the same photos (default: 1)", 0},
        {0},
    };
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .args_doc = "DIR",
        .doc = "Render orchard scenes as JPEG photos with LabelImg files, and write the exact "
               "fraction "
               "of each fruit that is hidden to " SYNTH_FRACTIONS_FILE ".\v"
               "Example:\n"
               "  cit-synth orchard && cit-ingest orchard\n"
               "  cit-tag --from orchard/" SYNTH_FRACTIONS_FILE,
    };
    Options options = {.settings = {.count = 200, .width = 640, .height = 480, .seed = 1}};
    const CommonOptions common = command_parse(&parser, TAKES_JSON, argc, argv, &options);
    Error error;
    SynthSummary made;
    if (!synth_write(options.folder, options.settings, &made, terminal_progress(), &error))
        return command_failed(&error);
    if (common.json)
        json_print_line(json_pack("{si si si}", "photos", options.settings.count, "ripe", made.ripe,
                                  "unripe", made.unripe));
    else
        printf("Rendered %s with %d ripe and %d unripe fruit in %s.\n",
               counted(options.settings.count, "photo"), made.ripe, made.unripe, options.folder);
    return EXIT_SUCCESS;
}

const Command synth_command = {"synth", 95, "Render labelled orchard scenes to try cit on", run};
