#include "dataset/synth.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/size_option.h"
#include "dataset/synth_walk.h"
#include "image/scene.h"

#include <stdlib.h>

enum { KEY_COUNT = 256, KEY_SIZE, KEY_SEED, KEY_WALK, KEY_FPS };

typedef struct {
    const char *folder;
    SynthSettings settings; // its count and size are 0 unless given
    double seconds, fps;    // of a walk; likewise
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
    case KEY_WALK:
        options->seconds = option_number(state, "--walk", value, 1, 120);
        return 0;
    case KEY_FPS:
        options->fps = option_number(state, "--fps", value, 1, 120);
        return 0;
    case ARGP_KEY_END:
        if (options->seconds ? options->settings.count : options->fps)
            argp_error(state, "--count is for photos, and --fps for a --walk");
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

static bool render_photos(const Options *options, bool json, Error *error)
{
    const SynthSettings given = options->settings;
    const SynthSettings settings = {given.count ? given.count : 200,
                                    given.width ? given.width : 640,
                                    given.height ? given.height : 480, given.seed};
    SynthSummary made;
    if (!synth_write(options->folder, settings, &made, terminal_progress(), error))
        return false;
    if (json)
        json_print_line(json_pack("{si si si}", "photos", settings.count, "ripe", made.ripe,
                                  "unripe", made.unripe));
    else
        printf("Rendered %s with %d ripe and %d unripe fruit in %s.\n",
               counted(settings.count, "photo"), made.ripe, made.unripe, options->folder);
    return true;
}

static bool render_walk(const Options *options, bool json, Error *error)
{
    const SynthSettings given = options->settings;
    const WalkSettings settings = {given.width ? given.width / 2 * 2 : 1280,
                                   given.height ? given.height / 2 * 2 : 720, options->seconds,
                                   options->fps ? options->fps : 30, given.seed};
    WalkSummary made;
    if (!synth_write_walk(options->folder, settings, &made, terminal_progress(), error))
        return false;
    if (json)
        json_print_line(json_pack("{si si si si}", "frames", made.frames, "near_row", made.near_row,
                                  "row_behind", made.row_behind, "on_ground", made.on_ground));
    else
        printf("Rendered a walk of %s in %s. It shows at least half of %d fruit in the near row, "
               "%d in the row behind and %d on the ground.\n",
               counted(made.frames, "frame"), options->folder, made.near_row, made.row_behind,
               made.on_ground);
    return true;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"count", KEY_COUNT, "N", 0, "How many photos (default: 200)", 0},
        {"size", KEY_SIZE, "WxH", 0,
         "Their size; one number makes squares (default: 640x480, and 1280x720 for a walk)", 0},
        {"walk", KEY_WALK, "SECONDS", 0,
         "Render a video of a walk along a row instead, with each frame's fruit "
         "in " SYNTH_WALK_TRUTH,
         0},
        {"fps", KEY_FPS, "N", 0, "Frames a second of a walk (default: 30)", 0},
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
               "Examples:\n"
               "  cit-synth orchard && cit-ingest orchard\n"
               "  cit-tag --from orchard/" SYNTH_FRACTIONS_FILE "\n"
               "  cit-synth row --walk 10 && cit-count row",
    };
    Options options = {.settings = {.seed = 1}};
    const CommonOptions common = command_parse(&parser, TAKES_JSON, argc, argv, &options);
    Error error;
    const bool ok = options.seconds ? render_walk(&options, common.json, &error)
                                    : render_photos(&options, common.json, &error);
    return ok ? EXIT_SUCCESS : command_failed(&error);
}

const Command synth_command = {"synth", 95, "Render labelled orchard scenes to try cit on", run};
