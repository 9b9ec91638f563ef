// Frames go to the detector in batches. A thread reads the next batch meanwhile, so that FFmpeg
// need not wait.
//
// Looking nearer for small fruit can cost five times as much as the other passes, and neighbouring
// frames are alike. So one frame a second gets the whole search, and the others look no nearer than
// the last few of those found any fruit.
#include "count/video_detect.h"

#include "base/memory.h"
#include "base/paths.h"
#include "model/workload.h"

#include <omp.h>

enum { REMEMBERED_SEARCHES = 3, FEWEST_FRAMES_A_TURN = 8 };

typedef struct {
    Detector *detector;
    const char *path;
    FrameSink *sink;
    void *context;
    Progress *progress;
    const DetectOptions *wanted; // which the sink may change
    DetectOptions options;
    int period; // frames whose number is a multiple of this get the whole search
    int turn;   // and after a multiple of this, the options are read again
    int sizes[REMEMBERED_SEARCHES], searches;
} Scanner;

typedef struct {
    VideoReader *reader;
    VideoFrame *frames;
    PhotoResult *results;
    int room, count;
} Batch;

static Batch batch_new(VideoReader *reader, int room)
{
    return (Batch){reader, g_new0(VideoFrame, room), g_new0(PhotoResult, room), room, 0};
}

static void batch_clear(Batch *batch)
{
    for (int i = 0; i < batch->room; i++) {
        video_frame_clear(&batch->frames[i]);
        g_free(batch->results[i].found.items);
    }
    g_free(batch->frames);
    g_free(batch->results);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

static void *batch_read(void *context)
{
    Batch *batch = context;
    batch->count = 0;
    while (batch->count < batch->room && video_read(batch->reader, &batch->frames[batch->count]))
        batch->count++;
    return NULL;
}

static void keep_result(int index, PhotoResult *result, void *results)
{
    PhotoResult *kept = (PhotoResult *)results + index;
    g_free(kept->found.items);
    *kept = *result;
}

static bool is_searched(const Scanner *scanner, const VideoFrame *frame)
{
    return frame->number % scanner->period == 0;
}

// All of the frames get the whole search, or none does.
static bool scan_alike(Scanner *scanner, const VideoFrame *frames, PhotoResult *results, int count,
                       Error *error)
{
    const bool searched = is_searched(scanner, frames);
    DetectOptions options = scanner->options;
    options.progress = scanner->progress;
    for (int i = 0; !searched && i < REMEMBERED_SEARCHES; i++)
        options.most_refined = MAX(options.most_refined, scanner->sizes[i]);
    const PhotoSource source = {video_frames_load, frames, count};
    if (!detector_run_on(scanner->detector, source, options, keep_result, results, error))
        return false;
    // Frames without fruit say nothing of the size of the next ones, and so set no limit.
    for (int i = 0; searched && i < count; i++)
        scanner->sizes[scanner->searches++ % REMEMBERED_SEARCHES] =
            results[i].found.count ? results[i].largest_size : 0;
    return true;
}

static bool ends_turn(const Scanner *scanner, const VideoFrame *frame)
{
    return frame->number % scanner->turn == 0;
}

// The end of the frames from `first` that can be scanned alike.
static int end_of_alike(const Scanner *scanner, const Batch *batch, int first)
{
    const VideoFrame *frames = batch->frames;
    int end = first + 1;
    while (end < batch->count && !ends_turn(scanner, &frames[end - 1]) &&
           is_searched(scanner, &frames[end]) == is_searched(scanner, &frames[first]))
        end++;
    return end;
}

static bool deliver(const Scanner *scanner, const VideoFrame *frame, const PhotoResult *result,
                    Error *error)
{
    if (!result->ok)
        return fail_as(error, result->error.kind, "%s: %s", scanner->path, result->error.message);
    const DetectedPhoto photo = {.file = scanner->path,
                                 .ok = true,
                                 .width = result->width,
                                 .height = result->height,
                                 .found = result->found,
                                 .size = result->size,
                                 .tile = result->tile};
    return scanner->sink(scanner->context, frame, &photo, error);
}

// The size of a batch depends on the machine, so new options start at frames that do not.
static bool batch_detect(Batch *batch, Scanner *scanner, Error *error)
{
    for (int first = 0, end; first < batch->count; first = end) {
        end = end_of_alike(scanner, batch, first);
        if (!scan_alike(scanner, batch->frames + first, batch->results + first, end - first, error))
            return false;
        for (int i = first; i < end; i++)
            if (!deliver(scanner, &batch->frames[i], &batch->results[i], error))
                return false;
        if (ends_turn(scanner, &batch->frames[end - 1]))
            scanner->options = *scanner->wanted;
    }
    return true;
}

static bool finish(VideoReader *reader, VideoOutcome *outcome, Progress *progress, Error *error)
{
    const char *flaw = NULL;
    if (!video_finish(reader, &flaw, error)) {
        if (error->kind == ERROR_DAMAGED)
            progress_note(progress, "Set aside %s", error->message);
        return error->kind == ERROR_DAMAGED;
    }
    if (flaw)
        progress_note(progress, "%s", flaw);
    *outcome = flaw ? VIDEO_FLAWED : VIDEO_WHOLE;
    return true;
}

bool video_detect(Detector *detector, const VideoJob *video, const DetectOptions *options,
                  FrameSink *sink, void *context, VideoOutcome *outcome, Progress *progress,
                  Error *error)
{
    *outcome = VIDEO_UNREAD;
    const VideoInfo *info = &video->info;
    g_autoptr(VideoReader) reader = video_open(video->path, info, video->step, error);
    if (!reader)
        return false;
    const int room = detector_photos_at_once(MAX(info->width, info->height), omp_get_max_threads(),
                                             memory_available());
    g_auto(Batch) first = batch_new(reader, room), second = batch_new(reader, room);
    const int a_second = video_step(info, video->step);
    Scanner scanner = {detector,
                       video->path,
                       sink,
                       context,
                       progress,
                       options,
                       *options,
                       .period = video->step * a_second,
                       .turn = video->step * MAX(a_second, FEWEST_FRAMES_A_TURN)};
    batch_read(&first);
    for (Batch *now = &first, *next = &second; now->count;) {
        GThread *reading = g_thread_new("frames", batch_read, next);
        const bool ok = batch_detect(now, &scanner, error);
        g_thread_join(reading);
        if (!ok)
            return false;
        progress_advance(progress, "Detecting", video_fraction_done(&now->frames[now->count - 1]),
                         path_name(video->path));
        Batch *done = now;
        now = next;
        next = done;
    }
    progress_advance(progress, "Detecting", 1, NULL);
    return finish(reader, outcome, progress, error);
}

double video_detect_cpu_seconds(const Model *model, const VideoJob *video, DetectOptions options)
{
    const VideoInfo *info = &video->info;
    return detection_cpu_seconds_at(model, options, info->width, info->height,
                                    info->seconds * info->rate / video->step);
}
