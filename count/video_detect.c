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

enum { REMEMBERED_SEARCHES = 3 };

typedef struct {
    Detector *detector;
    DetectOptions options;
    int period; // frames whose number is a multiple of this get the whole search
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

static bool batch_detect(Batch *batch, Scanner *scanner, Error *error)
{
    for (int first = 0, end = 0; first < batch->count; first = end) {
        const bool searched = is_searched(scanner, &batch->frames[first]);
        while (end < batch->count && is_searched(scanner, &batch->frames[end]) == searched)
            end++;
        if (!scan_alike(scanner, batch->frames + first, batch->results + first, end - first, error))
            return false;
    }
    return true;
}

static bool batch_deliver(const Batch *batch, const char *path, FrameSink *sink, void *context,
                          Error *error)
{
    for (int i = 0; i < batch->count; i++) {
        const PhotoResult *result = &batch->results[i];
        if (!result->ok)
            return fail_as(error, result->error.kind, "%s: %s", path, result->error.message);
        const DetectedPhoto photo = {.file = path,
                                     .ok = true,
                                     .width = result->width,
                                     .height = result->height,
                                     .found = result->found,
                                     .size = result->size,
                                     .tile = result->tile};
        if (!sink(context, &batch->frames[i], &photo, error))
            return false;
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
    Scanner scanner = {detector, .period = video->step * video_step(info, video->step)};
    batch_read(&first);
    for (Batch *now = &first, *next = &second; now->count;) {
        scanner.options = *options;
        scanner.options.progress = progress;
        GThread *reading = g_thread_new("frames", batch_read, next);
        const bool ok = batch_detect(now, &scanner, error) &&
                        batch_deliver(now, video->path, sink, context, error);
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
