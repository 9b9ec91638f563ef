#include "count/track/counter.h"

#include "base/note_limit.h"
#include "base/paths.h"
#include "base/words.h"
#include "count/ignored.h"
#include "count/track/diameters.h"
#include "count/track/frame_scale.h"
#include "count/track/numbered_drawing.h"
#include "count/track/sequence.h"

// Frames are tracked and measured at no more than this size.
enum { LARGEST_TRACKED = 1920 };

// A video's fruit are measured this often a second.
#define MEASURING_RATE 2.0

// Detections under the threshold, down to this score, help to follow a fruit.
#define FAINTEST_SCORE 0.1

enum { NAMED_BREAKS = 3 };

// Some fruit do come out from behind leaves. More than this show that photos are too far apart.
#define UNRECOGNIZED_FRACTION 0.15
enum { FEWEST_UNRECOGNIZED = 5 };

struct Counter {
    const CountSettings *settings;
    Detector *detector;
    LeafEstimator *estimator;
    IgnoredRegions *regions;
    Progress *progress;
    LimitedNotes broken, left_out;
};

static DetectOptions detect_options(const CountSettings *settings)
{
    return detect_options_searching((DetectOptions){DETECT_FOR_COUNTING,
                                                    MIN(FAINTEST_SCORE, settings->model->threshold),
                                                    .size = settings->method.size});
}

double count_cpu_seconds(const CountSettings *settings, const CountInput *input)
{
    const Model *model = settings->model->model;
    return input->photos ? detect_files_cpu_seconds(model, input->photos, detect_options(settings))
                         : video_detect_cpu_seconds(model, &input->video, detect_options(settings));
}

Tally *count_empty_tally(const CountSettings *settings, const char *path)
{
    const ChosenModel *model = settings->model;
    Tally *tally = tally_new(path, model->name, model_classes(model->model));
    tally->threshold = model->threshold;
    tally->method = settings->method;
    return tally;
}

Counter *counter_new(Device *device, const CountSettings *settings, Progress *progress,
                     Error *error)
{
    g_autoptr(Counter) counter = g_new(Counter, 1);
    *counter = (Counter){settings, .progress = progress, .broken = {progress, 0},
                         .left_out = {progress, 0}};
    counter->detector = detector_new(device, settings->model->model, error);
    counter->estimator = counter->detector ? diameter_estimator_new(error) : NULL;
    counter->regions =
        counter->estimator ? ignored_regions_open(settings->db, progress, error) : NULL;
    return counter->regions ? g_steal_pointer(&counter) : NULL;
}

void counter_free(Counter *counter)
{
    g_clear_pointer(&counter->detector, detector_free);
    g_clear_pointer(&counter->estimator, leaf_estimator_free);
    g_clear_pointer(&counter->regions, ignored_regions_free);
    g_free(counter);
}

// One input under way.
typedef struct {
    Counter *counter;
    const CountInput *input;
    double rate; // as in TrackerSettings
    Tally *tally;
    Census *census;
    Sequence *sequence;
    FrameLog *log; // NULL unless the frames are asked for
    FrameScale scale;
    int breaks;
    GString *first_breaks;
} Count;

static void count_clear(Count *count)
{
    g_clear_pointer(&count->tally, tally_free);
    g_clear_pointer(&count->log, frame_log_free);
    sequence_free(count->sequence);
    census_free(count->census);
    g_string_free(count->first_breaks, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Count, count_clear)

static void record_break(Count *count, const NumberedFrame *frame)
{
    GString *text = count->first_breaks;
    if (++count->breaks > NAMED_BREAKS + 1)
        return;
    g_string_append(text, text->len ? ", " : "");
    if (count->breaks > NAMED_BREAKS)
        g_string_append(text, "...");
    else if (count->input->photos)
        g_string_append(text, path_name(frame->file));
    else
        g_string_append_printf(text, "%.1f s", frame->time);
}

// `frame` has no `fruit` yet, and only borrows its detections.
static bool take_frame(Count *count, NumberedFrame frame, const Image *image, Error *error)
{
    Tally *tally = count->tally;
    const bool measured = tally->frames++ % MAX(1, lround(count->rate / MEASURING_RATE)) == 0;
    if (tally->frames == 1) {
        tally->width = frame.width;
        tally->height = frame.height;
    }
    const double scale = (double)image->width / frame.width;
    g_autofree double *diameters = measured
                                       ? diameters_measure(count->counter->estimator, image, scale,
                                                           frame.found, tally->threshold, error)
                                       : NULL;
    if (measured && !diameters)
        return false;
    // The photos of a run may differ in size, and the tally has the first one's.
    for (int i = 0; diameters && i < frame.found.count; i++)
        diameters[i] *= (double)MAX(tally->width, tally->height) / MAX(frame.width, frame.height);
    g_autofree int *ids = frame.fruit = g_new0(int, frame.found.count);
    TrackedFrame tracked = {frame.width, frame.height, pyramid_of(image), frame.found, diameters};
    if (!sequence_add(count->sequence, &tracked, ids))
        record_break(count, &frame);
    pyramid_clear(&tracked.pyramid);
    return !count->log || frame_log_add(count->log, &frame, error);
}

static int tracked_side(int width, int height)
{
    return MAX(width, height) > LARGEST_TRACKED ? LARGEST_TRACKED : 0;
}

static bool take_video_frame(void *context, const VideoFrame *frame, const DetectedPhoto *result,
                             Error *error)
{
    Count *count = context;
    g_auto(Image) image = {0};
    const NumberedFrame numbered = {result->file,  frame->number,  frame->time,
                                    result->width, result->height, .found = result->found};
    return video_frame_image(frame, tracked_side(result->width, result->height), &image, error) &&
           take_frame(count, numbered, &image, error) &&
           frame_scale_follow(&count->scale, frame, error);
}

static bool count_video(Count *count, Error *error)
{
    const Counter *counter = count->counter;
    const DetectOptions search = detect_options(counter->settings);
    count->scale =
        (FrameScale){counter->detector, counter->settings->model->model, search, .options = search};
    VideoOutcome outcome;
    if (!video_detect(counter->detector, &count->input->video, &count->scale.options,
                      take_video_frame, count, &outcome, counter->progress, error))
        return false;
    count->tally->damaged = outcome != VIDEO_WHOLE;
    count->tally->position = count->input->video.info.position;
    return true;
}

static bool take_photo(Count *count, DetectedPhoto *photo, Error *error)
{
    g_auto(Image) image = {0};
    PhotoInfo info;
    if (!photo_load(photo->file, tracked_side(photo->width, photo->height), &image, &info, error))
        return false;
    if (!count->tally->position.known)
        count->tally->position = info.position;
    ignored_regions_drop(count->counter->regions, photo->file, photo->width, photo->height,
                         &photo->found);
    const NumberedFrame numbered = {photo->file,          -1, 0, photo->width, photo->height,
                                    .found = photo->found};
    return take_frame(count, numbered, &image, error);
}

static bool count_photos(Count *count, Error *error)
{
    const Counter *counter = count->counter;
    g_autoptr(GArray) photos =
        detect_files_with(counter->detector, count->input->photos,
                          detect_options(counter->settings), counter->progress, error);
    for (guint i = 0; photos && i < photos->len; i++) {
        DetectedPhoto *photo = &g_array_index(photos, DetectedPhoto, i);
        count->tally->damaged |= !photo->ok;
        if (!progress_go_on(counter->progress, error) ||
            (photo->ok && !take_photo(count, photo, error)))
            return false;
        progress_advance(counter->progress, "Tracking", (i + 1.0) / photos->len,
                         path_name(count->input->path));
    }
    return photos != NULL;
}

static void note_doubts(const Count *count, CensusRest rest)
{
    LimitedNotes *notes = &count->counter->broken;
    const char *path = count->input->path, *where = count->first_breaks->str;
    if (count->breaks && count->input->photos)
        limited_note(notes,
                     "%s: no overlap was found between %s (%s) and the photos before. Their fruit "
                     "are added, so a fruit that they do share counts twice.",
                     path, counted(count->breaks, "photo"), where);
    else if (count->breaks)
        limited_note(notes,
                     "%s: the camera's motion was lost %s (%s), by a cut or a fast turn. Fruit "
                     "that show both before and after may count twice.",
                     path, counted(count->breaks, "time"), where);
    else if (rest.unrecognized >= MAX(FEWEST_UNRECOGNIZED, UNRECOGNIZED_FRACTION * rest.shared))
        limited_note(notes,
                     "%s: %d fruit were new in a part that the photo before also shows. They were "
                     "hidden, or they count twice. Take smaller steps, or film a video.",
                     path, rest.unrecognized);
}

static void note_rest(const Count *count, CensusRest rest)
{
    LimitedNotes *notes = &count->counter->left_out;
    const char *path = count->input->path;
    const int fruit = tally_fruit(count->tally);
    if (rest.on_ground)
        limited_note(notes, "%s: left out %d fruit on the ground.", path, rest.on_ground);
    if (rest.behind && count->tally->method.near_row)
        limited_note(notes, "%s: left out %d fruit in the rows behind.", path, rest.behind);
    else if (20 * rest.behind > fruit)
        limited_note(notes,
                     "%s: %d of its %d fruit seem to hang in a row behind; --near-row leaves them "
                     "out.",
                     path, rest.behind, fruit);
}

static bool hand_on_frames(const Count *count, Error *error)
{
    const CountSettings *settings = count->counter->settings;
    for (int left = settings->sink ? frame_log_rewind(count->log) : 0; left > 0; left--) {
        g_auto(NumberedFrame) frame = {0};
        if (!frame_log_read(count->log, count->census, &frame, error) ||
            !settings->sink(settings->context, &frame, error))
            return false;
    }
    return !settings->drawings || draw_numbered(settings->drawings, count->input, count->log,
                                                count->census, count->counter->progress, error);
}

bool counter_count(Counter *counter, const CountInput *input, Tally **tally, Error *error)
{
    const CountSettings *settings = counter->settings;
    const ChosenModel *model = settings->model;
    const bool numbered = settings->drawings || settings->sink;
    g_auto(Count) count = {counter,
                           input,
                           input->photos ? 0 : input->video.info.rate / input->video.step,
                           count_empty_tally(settings, input->path),
                           census_new(numbered),
                           .first_breaks = g_string_new(NULL)};
    const int classes = (int)g_strv_length(count.tally->classes);
    if (input->photos)
        count.tally->method.fps = 0;
    count.sequence =
        sequence_new((TrackerSettings){model->threshold, classes, count.rate}, count.census);
    count.log = numbered ? frame_log_new(error) : NULL;
    *tally = NULL;
    if ((numbered && !count.log) ||
        !(input->photos ? count_photos(&count, error) : count_video(&count, error)))
        return false;
    if (count.tally->frames == 0)
        return true;
    sequence_finish(count.sequence);
    const CensusRest rest = census_close(count.census, count.tally);
    note_doubts(&count, rest);
    note_rest(&count, rest);
    if (!hand_on_frames(&count, error))
        return false;
    *tally = g_steal_pointer(&count.tally);
    return true;
}

int counter_finish(const Counter *counter)
{
    limited_notes_end(&counter->broken);
    limited_notes_end(&counter->left_out);
    ignored_regions_note(counter->regions);
    return counter->broken.count;
}
