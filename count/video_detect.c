// Frames go to the detector in batches. A thread reads the next batch meanwhile, so that FFmpeg
// need not wait.
#include "count/video_detect.h"

#include "base/memory.h"
#include "base/paths.h"
#include "model/workload.h"

#include <omp.h>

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

static void keep_result(int index, PhotoResult *result, void *batch)
{
    PhotoResult *kept = &((Batch *)batch)->results[index];
    g_free(kept->found.items);
    *kept = *result;
}

static bool batch_detect(Batch *batch, Detector *detector, const char *path, DetectOptions options,
                         FrameSink *sink, void *context, Error *error)
{
    const PhotoSource source = {video_frames_load, batch->frames, batch->count};
    if (!detector_run_on(detector, source, options, keep_result, batch, error))
        return false;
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

bool video_detect(Detector *detector, const VideoJob *video, DetectOptions options, FrameSink *sink,
                  void *context, VideoOutcome *outcome, Progress *progress, Error *error)
{
    *outcome = VIDEO_UNREAD;
    const VideoInfo *info = &video->info;
    g_autoptr(VideoReader) reader = video_open(video->path, info, video->step, error);
    if (!reader)
        return false;
    const int room = detector_photos_at_once(MAX(info->width, info->height), omp_get_max_threads(),
                                             memory_available());
    g_auto(Batch) first = batch_new(reader, room), second = batch_new(reader, room);
    options.progress = progress;
    batch_read(&first);
    for (Batch *now = &first, *next = &second; now->count;) {
        GThread *reading = g_thread_new("frames", batch_read, next);
        const bool ok = batch_detect(now, detector, video->path, options, sink, context, error);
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
