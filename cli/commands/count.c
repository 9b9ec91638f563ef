#include "base/words.h"
#include "cli/harvest.h"
#include "cli/json.h"
#include "cli/model_options.h"
#include "cli/shard_option.h"
#include "count/track/counter.h"
#include "ingest/scan.h"
#include "model/contents.h"

#include <errno.h>

enum { KEY_DRAW = 256, KEY_TRACKS, KEY_NEAR_ROW, KEY_GROUND, KEY_EACH_PHOTO, KEY_FPS, KEY_SIZE };

typedef struct {
    GPtrArray *paths, *saved; // to count, and of results that were saved
    ModelChoice model;
    const char *device, *draw, *tracks;
    Shard shard;
    HarvestOptions harvest;
    CountMethod method;
    bool each_photo;
} Options;

static bool asks_how_to_count(const Options *options)
{
    const ModelChoice *model = &options->model;
    return model->weights || model->run || model->has_threshold || options->draw ||
           options->tracks || options->method.near_row || options->method.ground ||
           options->each_photo || options->method.size || options->method.fps != COUNTING_FPS ||
           options->shard.count;
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->harvest;
        state->child_inputs[1] = &options->model;
        state->child_inputs[2] = &options->device;
        state->child_inputs[3] = &options->shard;
        return 0;
    case KEY_DRAW:
        options->draw = option_path(state, "--draw", value);
        return 0;
    case KEY_TRACKS:
        options->tracks = option_path(state, "--tracks", value);
        return 0;
    case KEY_NEAR_ROW:
        options->method.near_row = true;
        return 0;
    case KEY_GROUND:
        options->method.ground = option_number(state, "--ground", value, 0, 0.9);
        return 0;
    case KEY_EACH_PHOTO:
        options->each_photo = true;
        return 0;
    case KEY_FPS:
        options->method.fps = option_number(state, "--fps", value, 1, 1000);
        return 0;
    case KEY_SIZE:
        options->method.size = (int)option_integer(state, "--size", value, SIDE_MULTIPLE, MAX_SIZE);
        return 0;
    case ARGP_KEY_ARG:
        g_ptr_array_add(count_results_are_saved_in(value) ? options->saved : options->paths, value);
        return 0;
    case ARGP_KEY_END:
        if (options->saved->len && !options->paths->len && asks_how_to_count(options))
            argp_error(state, "saved results cannot be counted in another way, or drawn; name the "
                              "videos or photos");
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the videos, or the folders of photos");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

// One run of the command.
typedef struct {
    const Options *options;
    GPtrArray *files, *inputs;
    CountResults *results;
    ChosenModel chosen;
    CountSettings settings;
    Device *device;
    FILE *tracks;
    int given, read, damaged, broken; // inputs
} Job;

static void job_clear(Job *job)
{
    g_clear_pointer(&job->tracks, fclose);
    g_clear_pointer(&job->device, device_close);
    g_clear_pointer(&job->settings.drawings, drawing_folder_free);
    g_clear_pointer(&job->results, count_results_free);
    g_clear_pointer(&job->inputs, g_ptr_array_unref);
    g_clear_pointer(&job->files, g_ptr_array_unref);
    chosen_model_clear(&job->chosen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static bool fail_on_tracks(const Job *job, Error *error)
{
    return fail_as(error, ERROR_STORAGE, "%s: %s", job->options->tracks,
                   errno == EEXIST ? "it is there already; --tracks needs a new file"
                                   : g_strerror(errno));
}

static bool write_tracks(void *context, const NumberedFrame *frame, Error *error)
{
    const Job *job = context;
    json_t *boxes = json_detections(frame->found, model_classes(job->chosen.model));
    for (int i = 0; i < frame->found.count; i++)
        json_object_set_new(json_array_get(boxes, i), "fruit",
                            frame->fruit[i] ? json_integer(frame->fruit[i]) : json_null());
    const bool in_video = frame->number >= 0;
    json_t *line = json_pack("{so so* so* si si si so}", "path", json_text(frame->file), "frame",
                             in_video ? json_integer(frame->number) : NULL, "time",
                             in_video ? json_rounded(frame->time, 6) : NULL, "width", frame->width,
                             "height", frame->height, "total", frame->total, "boxes", boxes);
    json_dumpf(line, job->tracks, JSON_REAL_PRECISION(12));
    json_decref(line);
    return (fputc('\n', job->tracks) != EOF && fflush(job->tracks) == 0) ||
           fail_on_tracks(job, error);
}

static bool find_inputs(Job *job, Progress *progress, Error *error)
{
    const Options *options = job->options;
    const char *const *paths = (const char *const *)options->paths->pdata;
    ScanRest rest = {0};
    job->files = paths ? scan_media(paths, (int)options->paths->len, &rest, progress, error)
                       : g_ptr_array_new();
    if (!job->files)
        return false;
    if (paths && job->files->len == 0)
        return fail(error,
                    "%s: no videos (" VIDEO_FORMATS ") or photos (" PHOTO_FORMATS
                    "); name some, or a folder of them",
                    paths[0]);
    job->inputs = count_inputs_of(job->files, options->each_photo);
    shard_take(options->shard, job->inputs, progress);
    job->given = (int)job->inputs->len + rest.set_aside;
    return true;
}

// Sets aside the videos that cannot be read, and opens the device that suits the rest.
static bool open_device(Job *job, Progress *progress, Error *error)
{
    double seconds = 0;
    for (guint i = 0; i < job->inputs->len;) {
        if (count_input_probe(job->inputs->pdata[i], job->options->method.fps, error)) {
            seconds += count_cpu_seconds(&job->settings, job->inputs->pdata[i++]);
        } else if (error->kind == ERROR_MACHINE) {
            return false;
        } else {
            progress_note(progress, "Set aside %s", error->message);
            g_ptr_array_remove_index(job->inputs, i);
        }
    }
    job->device = device_open_for(seconds, job->options->device, PRECISION_AUTO, progress, error);
    return job->device != NULL;
}

// Chooses the model, and leaves out the inputs that saved results hold, if those were counted
// alike.
static bool plan(Job *job, const CommonOptions *common, Progress *progress, Error *error)
{
    const Options *options = job->options;
    job->settings = (CountSettings){&job->chosen, options->method, common->db,
                                    .sink = options->tracks ? write_tracks : NULL, .context = job};
    if (!model_of_options(common, &options->model, &job->chosen, error))
        return false;
    g_autoptr(Tally) planned = count_empty_tally(&job->settings, NULL);
    if (!count_results_check_resumed(job->results, planned, error))
        return false;
    int done = 0;
    for (guint i = job->inputs->len; i-- > 0;)
        if (!count_results_wants(job->results, ((CountInput *)job->inputs->pdata[i])->path)) {
            g_ptr_array_remove_index(job->inputs, i);
            done++;
        }
    job->given -= done;
    if (done)
        progress_note(progress, "Took %s from the saved results.", counted(done, "count"));
    return true;
}

static bool prepare(Job *job, Progress *progress, Error *error)
{
    const Options *options = job->options;
    job->settings.drawings =
        options->draw ? drawing_folder_new(options->draw, job->files, error) : NULL;
    if ((options->draw && !job->settings.drawings) || !open_device(job, progress, error))
        return false;
    job->tracks = options->tracks ? fopen(options->tracks, "wxe") : NULL;
    return !options->tracks || job->tracks || fail_on_tracks(job, error);
}

static bool count_inputs(Job *job, Progress *progress, Error *error)
{
    g_autoptr(Counter) counter = counter_new(job->device, &job->settings, progress, error);
    if (!counter)
        return false;
    for (guint i = 0; i < job->inputs->len; i++) {
        Tally *tally = NULL;
        if (!counter_count(counter, job->inputs->pdata[i], &tally, error))
            return false;
        if (!tally)
            continue;
        job->read++;
        job->damaged += tally->damaged;
        count_results_add(job->results, tally);
    }
    job->broken = counter_finish(counter);
    if (job->options->draw && job->read)
        progress_note(progress, "The drawings are in the folder %s", job->options->draw);
    return job->read || fail(error, "nothing could be read, so nothing was counted");
}

static bool count(const Options *options, const CommonOptions *common, Error *error)
{
    Progress *progress = terminal_progress();
    g_auto(Job) job = {.options = options};
    if (!find_inputs(&job, progress, error))
        return false;
    if (job.inputs->len == 0 && options->saved->len == 0)
        return true; // a shard with nothing to do
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < job.inputs->len; i++)
        g_ptr_array_add(names, ((CountInput *)job.inputs->pdata[i])->path);
    job.results = count_results_new(&options->harvest, common, options->saved, names, error);
    if (!job.results || (job.inputs->len && !plan(&job, common, progress, error)))
        return false;
    if ((job.inputs->len &&
         !(prepare(&job, progress, error) && count_inputs(&job, progress, error))) ||
        !count_results_finish(job.results, error))
        return false;
    const int failed = job.given - job.read + job.damaged;
    if (common->strict && failed)
        return fail(error, "%d of %s could not be read in full", failed,
                    counted(job.given, "input"));
    if (common->strict && job.broken)
        return fail(error, "fruit may have counted twice in %s", counted(job.broken, "input"));
    return true;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"near-row", KEY_NEAR_ROW, NULL, 0, "Leave out the fruit of the rows behind", 0},
        {"ground", KEY_GROUND, "FRACTION", 0,
         "Leave out the fruit in this lowest part of the picture, such as 0.15", 0},
        {"each-photo", KEY_EACH_PHOTO, NULL, 0,
         "Count each photo apart, and not the photos of a folder as one walk", 0},
        {"draw", KEY_DRAW, "DIR", 0,
         "Write each input with numbered fruit and the running total into this folder", 0},
        {"tracks", KEY_TRACKS, "FILE", 0,
         "Write each frame's boxes, with their fruit's numbers, as lines of JSON", 0},
        {"fps", KEY_FPS, "N", 0, "Take about this many frames a second of a video (default: 10)",
         0},
        {"size", KEY_SIZE, "PX", 0,
         "Scale each frame's longer side to this (default: what suits its fruit)", 0},
        {0},
    };
    static const struct argp_child children[] = {{.argp = &HARVEST_PARSER},
                                                 {.argp = &MODEL_PARSER},
                                                 {.argp = &DEVICE_PARSER},
                                                 {.argp = &SHARD_PARSER},
                                                 {0}};
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "PATH...",
        .doc = "Count each fruit once, in videos or in folders of overlapping photos. A PATH may "
               "also be a file of saved --json results.\v"
               "Examples:\n"
               "  cit-count walk.mp4 --near-row --draw drawn/\n"
               "  cit-count orchard/ --json >counts.json\n"
               "  cit-count counts.json --hand-counts hand.csv --trees 1200 --fruit-mass 180",
    };
    g_autoptr(GPtrArray) paths = g_ptr_array_new(), saved = g_ptr_array_new();
    Options options = {paths, saved, .method.fps = COUNTING_FPS};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    Error error;
    return count(&options, &common, &error) ? EXIT_SUCCESS : command_failed(&error);
}

const Command count_command = {"count", 82, "Count each fruit once, in videos or runs of photos",
                               run};
