#include "base/words.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/model_options.h"
#include "cli/shard_option.h"
#include "count/counts.h"
#include "count/drawings.h"
#include "count/ignored.h"
#include "count/video_detect.h"
#include "ingest/scan.h"
#include "model/contents.h"

enum {
    KEY_DRAW = 256,
    KEY_HEATMAP,
    KEY_PRECISION,
    KEY_TILE,
    KEY_SIZE,
    KEY_THOROUGH,
    KEY_BY,
    KEY_CSV,
    KEY_FPS
};

typedef struct {
    char **paths;
    int path_count;
    ModelChoice model;
    const char *draw, *heatmap, *device;
    Precision precision;
    int tiling, size;
    double fps; // 0 for every frame
    Shard shard;
    CountsBy by;
    bool thorough, by_given, csv;
} Options;

static int parse_tiling(const struct argp_state *state, const char *value)
{
    if (g_ascii_isdigit(*value))
        return (int)option_integer(state, "--tile", value, SMALLEST_TILING, G_MAXUINT16);
    if (g_ascii_strcasecmp(value, "none") == 0)
        return TILING_NONE;
    if (g_ascii_strcasecmp(value, "auto") != 0)
        argp_error(state, "--tile takes a number of pixels, auto or none, not '%s'", value);
    return TILING_AUTO;
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t parse(int key, char *value, struct argp_state *state)
{
    static const char *const groups[] = {[COUNTS_BY_PHOTO] = "photo",
                                         [COUNTS_BY_FOLDER] = "folder",
                                         [COUNTS_BY_CLASS] = "class",
                                         NULL};
    Options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->model;
        state->child_inputs[1] = &options->device;
        state->child_inputs[2] = &options->shard;
        return 0;
    case KEY_DRAW:
        options->draw = option_path(state, "--draw", value);
        return 0;
    case KEY_HEATMAP:
        options->heatmap = option_path(state, "--heatmap", value);
        return 0;
    case KEY_PRECISION:
        options->precision = option_choice(state, "--precision", value, PRECISION_NAMES);
        return 0;
    case KEY_TILE:
        options->tiling = parse_tiling(state, value);
        return 0;
    case KEY_SIZE:
        options->size = (int)option_integer(state, "--size", value, SIDE_MULTIPLE, MAX_SIZE);
        return 0;
    case KEY_THOROUGH:
        options->thorough = true;
        return 0;
    case KEY_BY:
        options->by = option_choice(state, "--by", value, groups);
        options->by_given = true;
        return 0;
    case KEY_CSV:
        options->csv = true;
        return 0;
    case KEY_FPS:
        options->fps = option_number(state, "--fps", value, 0.001, 1000);
        return 0;
    case ARGP_KEY_ARGS:
        options->paths = state->argv + state->next;
        options->path_count = state->argc - state->next;
        return 0;
    case ARGP_KEY_END:
        if (options->path_count == 0)
            argp_error(state, "name the photos or videos, or their folders");
        if (options->size && options->tiling != TILING_FIXED && options->tiling != TILING_NONE)
            argp_error(state, "--size and --tile both set the scale; choose one");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

// One run of the command.
typedef struct {
    const Options *options;
    bool json;
    const char *db;
    ChosenModel chosen;
    DetectOptions how;
    const char *computed_in;
    Device *device;
    GPtrArray *photos; // their paths
    GArray *videos;    // of VideoJob
    DrawingFolder *drawings, *heatmaps;
    Counts *counts;
    int given, given_videos, read, flawed; // of photos and videos together
    int frames;
} Job;

static void job_clear(Job *job)
{
    g_clear_pointer(&job->counts, counts_free);
    g_clear_pointer(&job->drawings, drawing_folder_free);
    g_clear_pointer(&job->heatmaps, drawing_folder_free);
    g_clear_pointer(&job->device, device_close);
    g_ptr_array_unref(job->photos);
    g_array_unref(job->videos);
    chosen_model_clear(&job->chosen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

// `frame` is NULL for a photo.
static void take_result(Job *job, const DetectedPhoto *photo, const VideoFrame *frame)
{
    if (!job->json) {
        if (!frame)
            counts_add(job->counts, photo->file, photo->found);
        else if (job->options->csv)
            counts_print_frame_csv(job->counts, photo->file, frame->number, frame->time,
                                   photo->found, stdout);
        else
            counts_add_frame(job->counts, photo->file, photo->found);
        return;
    }
    json_print_line(json_pack("{so so* so* si si so ss si so}", "path", json_text(photo->file),
                              "frame", frame ? json_integer(frame->number) : NULL, "time",
                              frame ? json_rounded(frame->time, 6) : NULL, "width", photo->width,
                              "height", photo->height, "weights", json_text(job->chosen.name),
                              "computed_in", job->computed_in, "size", photo->size, "boxes",
                              json_detections(photo->found, model_classes(job->chosen.model))));
}

static void print_counts(const Job *job)
{
    const Options *options = job->options;
    printf("Fruit that %s finds with a score of %.12g or more, computed in %s.\n", job->chosen.name,
           job->chosen.threshold, job->computed_in);
    if (counts_photos(job->counts)) {
        putchar('\n');
        counts_print(job->counts, options->by, stdout);
    }
    if (!options->by_given && counts_folders(job->counts) > 1) {
        putchar('\n');
        counts_print(job->counts, COUNTS_BY_FOLDER, stdout);
    }
    if (job->frames) {
        putchar('\n');
        counts_print_videos(job->counts, stdout);
    }
}

static char *whole_path(const char *folder)
{
    char *real = realpath(folder, NULL);
    return real ? real : g_canonicalize_filename(folder, NULL);
}

static bool open_folders(Job *job, const GPtrArray *files, Error *error)
{
    const char *draw = job->options->draw, *heatmap = job->options->heatmap;
    g_autofree char *first = draw ? whole_path(draw) : NULL;
    g_autofree char *second = heatmap ? whole_path(heatmap) : NULL;
    if (first && g_strcmp0(first, second) == 0)
        return fail_usage(error, "--draw and --heatmap each need a folder of their own");
    job->drawings = draw ? drawing_folder_new(draw, files, error) : NULL;
    if (draw && !job->drawings)
        return false;
    job->heatmaps = heatmap ? drawing_folder_new(heatmap, files, error) : NULL;
    return !heatmap || job->heatmaps;
}

// Why the options leave videos out, or NULL.
static const char *why_no_videos(const Options *options)
{
    if (options->by != COUNTS_BY_PHOTO)
        return "a sum over a video's frames would count each fruit many times; `cit-count` "
               "counts it once";
    return options->heatmap ? "a video, and --heatmap takes only photos" : NULL;
}

static bool holds_video(const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++)
        if (path_is_video(files->pdata[i]))
            return true;
    return false;
}

// Sorts the files into photos and videos.
static void take_files(Job *job, const GPtrArray *files, Progress *progress)
{
    const Options *options = job->options;
    job->given += (int)files->len;
    for (guint i = 0; i < files->len; i++) {
        VideoJob video = {.path = files->pdata[i]};
        Error error;
        if (!path_is_video(video.path)) {
            g_ptr_array_add(job->photos, files->pdata[i]);
        } else if (why_no_videos(options)) {
            progress_note(progress, "Set aside %s: %s", video.path, why_no_videos(options));
        } else if (!video_probe_recording(video.path, &video.info, &error)) {
            progress_note(progress, "Set aside %s", error.message);
        } else {
            video.step = options->fps ? video_step(&video.info, options->fps) : 1;
            g_array_append_val(job->videos, video);
        }
    }
    job->given_videos = (int)(files->len - job->photos->len);
}

static bool open_device(Job *job, Progress *progress, Error *error)
{
    const Options *options = job->options;
    const Model *model = job->chosen.model;
    job->how = detect_options_searching(
        (DetectOptions){DETECT_FOR_COUNTING, job->chosen.threshold, .size = options->size,
                        .tiling = options->tiling, .thorough = options->thorough});
    double seconds = detect_files_cpu_seconds(model, job->photos, job->how);
    for (guint i = 0; i < job->videos->len; i++)
        seconds +=
            video_detect_cpu_seconds(model, &g_array_index(job->videos, VideoJob, i), job->how);
    job->device = device_open_for(seconds, options->device, options->precision, progress, error);
    if (!job->device)
        return false;
    job->computed_in = detector_precision(job->device, model);
    if (g_str_equal(job->computed_in, "int8") && !model_has_ranges(model))
        progress_note(progress, "These weights have no ranges for int8, so it is calibrated on the "
                                "photos given, at a cost in accuracy that nobody has measured.");
    return true;
}

static bool draw_photos(const Job *job, const GArray *photos, Progress *progress, Error *error)
{
    const Model *model = job->chosen.model;
    if (job->drawings &&
        !drawings_write(job->drawings, photos, NULL, model_classes(model), progress, error))
        return false;
    if (!job->heatmaps)
        return true;
    g_autoptr(GArray) heatmaps =
        explain_photos(job->device, model, photos, job->chosen.threshold, progress, error);
    return heatmaps &&
           drawings_write(job->heatmaps, photos, heatmaps, model_classes(model), progress, error);
}

static GArray *detect_in_photos(Job *job, Progress *progress, Error *error)
{
    g_autoptr(IgnoredRegions) regions = ignored_regions_open(job->db, progress, error);
    GArray *photos = regions ? detect_files(job->device, job->chosen.model, job->photos, job->how,
                                            progress, error)
                             : NULL;
    if (!photos)
        return NULL;
    for (guint i = 0; i < photos->len; i++) {
        DetectedPhoto *photo = &g_array_index(photos, DetectedPhoto, i);
        if (!photo->ok)
            continue;
        ignored_regions_drop(regions, photo->file, photo->width, photo->height, &photo->found);
        job->read++;
        take_result(job, photo, NULL);
    }
    ignored_regions_note(regions);
    return photos;
}

// One video under way.
typedef struct {
    Job *job;
    const VideoJob *video;
    VideoWriter *drawing;
} Playing;

static bool take_frame(void *context, const VideoFrame *frame, const DetectedPhoto *result,
                       Error *error)
{
    Playing *playing = context;
    Job *job = playing->job;
    job->frames++;
    take_result(job, result, frame);
    return !job->drawings || draw_frame(job->drawings, playing->video, frame, result->found,
                                        model_classes(job->chosen.model), &playing->drawing, error);
}

static bool detect_in_videos(Job *job, Progress *progress, Error *error)
{
    g_autoptr(Detector) detector = detector_new(job->device, job->chosen.model, error);
    bool ok = detector != NULL;
    for (guint i = 0; ok && i < job->videos->len; i++) {
        Playing playing = {job, &g_array_index(job->videos, VideoJob, i), NULL};
        VideoOutcome outcome;
        ok = video_detect(detector, playing.video, &job->how, take_frame, &playing, &outcome,
                          progress, error) &&
             (!playing.drawing || video_save(playing.drawing, error));
        video_writer_free(playing.drawing);
        job->read += outcome != VIDEO_UNREAD;
        job->flawed += outcome == VIDEO_FLAWED;
    }
    return ok;
}

static bool detect_and_print(Job *job, Progress *progress, Error *error)
{
    const Options *options = job->options;
    g_autoptr(GArray) photos = job->photos->len ? detect_in_photos(job, progress, error) : NULL;
    if (job->photos->len && !photos)
        return false;
    if (options->csv && (job->read || job->videos->len))
        counts_print_csv(job->counts, options->by, stdout);
    if (job->videos->len && !detect_in_videos(job, progress, error))
        return false;
    if (!job->json && !options->csv && job->read)
        print_counts(job);
    if (job->frames)
        progress_note(progress,
                      "A fruit is in many frames of a video. `cit-count` counts it once.");
    if (photos && !draw_photos(job, photos, progress, error))
        return false;
    if (job->drawings && job->read)
        progress_note(progress, "The drawings are in the folder %s", options->draw);
    if (job->heatmaps && job->read)
        progress_note(progress, "The heat maps are in the folder %s", options->heatmap);
    return true;
}

static bool detect(const Options *options, const CommonOptions *common, Error *error)
{
    if (common->json && (options->csv || options->by_given))
        return fail_usage(error, "--json gives each photo's boxes; it takes no --csv or --by");
    Progress *progress = terminal_progress();
    ScanRest rest;
    g_autoptr(GPtrArray) files = scan_media((const char *const *)options->paths,
                                            options->path_count, &rest, progress, error);
    if (!files)
        return false;
    if (files->len == 0)
        return fail(error,
                    "%s: no photos that cit reads (" PHOTO_FORMATS
                    "), and no videos; name some, or a folder of them",
                    options->paths[0]);
    g_auto(Job) job = {options,
                       common->json,
                       common->db,
                       .photos = g_ptr_array_new(),
                       .videos = g_array_new(FALSE, FALSE, sizeof(VideoJob)),
                       .given = rest.set_aside};
    if (!open_folders(&job, files, error) ||
        !model_of_options(common, &options->model, &job.chosen, error))
        return false;
    // Before the others' inputs are dropped, so that every shard has the same columns.
    job.counts = counts_new(model_classes(job.chosen.model), holds_video(files));
    if (!shard_take(options->shard, files, progress))
        return true;
    take_files(&job, files, progress);
    if (!open_device(&job, progress, error) || !detect_and_print(&job, progress, error))
        return false;
    const int failed = job.given - job.read + job.flawed;
    if (job.read == 0 || (common->strict && failed))
        return fail(error, "%d of %s could not be read%s", failed,
                    counted(job.given, job.given_videos ? "file" : "photo"),
                    job.flawed ? " in full" : "");
    return true;
}

static int run(int argc, char **argv)
{
    static const struct argp_option list[] = {
        {"by", KEY_BY, "KEY", 0, "A row for each photo, folder or class (default: photo)", 0},
        {"csv", KEY_CSV, NULL, 0, "Print the counts as CSV", 0},
        {"fps", KEY_FPS, "N", 0, "Take about this many frames a second of a video (default: all)",
         0},
        {"tile", KEY_TILE, "PX", 0,
         "Cut photos into tiles of this side; none takes each whole (default: auto, which finds "
         "the scales that suit each photo's fruit)",
         0},
        {"size", KEY_SIZE, "PX", 0, "Scale each photo's longer side to this", 0},
        {"thorough", KEY_THOROUGH, NULL, 0,
         "Average with a mirrored and a larger pass: better boxes, in four times the time", 0},
        {"draw", KEY_DRAW, "DIR", 0, "Write each photo and video with its boxes into this folder",
         0},
        {"heatmap", KEY_HEATMAP, "DIR", 0,
         "Write each photo with its Grad-CAM heat map into this folder", 0},
        {"precision", KEY_PRECISION, "TYPE", 0,
         "fp32, bf16, int8, or float for the fastest but int8 (default: int8 where the weights are "
         "known to bear it)",
         0},
        {0},
    };
    static const struct argp_child children[] = {
        {.argp = &MODEL_PARSER}, {.argp = &DEVICE_PARSER}, {.argp = &SHARD_PARSER}, {0}};
    static const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "PATH...",
        .doc = "Find and count the fruit in any photos, or in each frame of a video. It needs no "
               "dataset: with no run of your own, it uses the built-in starter model.\v"
               "Examples:\n"
               "  cit-detect new-photos/ --draw drawn/\n"
               "  cit-detect orchard/ --by folder --csv >counts.csv\n"
               "  cit-detect walk.mp4 --fps 5 --json",
    };
    Options options = {0};
    const CommonOptions common =
        command_parse(&parser, TAKES_DB | TAKES_JSON | TAKES_STRICT, argc, argv, &options);
    Error error;
    return detect(&options, &common, &error) ? EXIT_SUCCESS : command_failed(&error);
}

const Command detect_command = {"detect", 80, "Find and count the fruit in any photos", run};
