// Runs a model on the frames of a video, in constant memory.
#pragma once

#include "image/video.h"
#include "model/detect/files.h"

typedef struct {
    const char *path;
    VideoInfo info;
    int step; // as for video_open()
} VideoJob;

// Gets each frame in order, on the caller's thread. It borrows the frame and the result.
typedef bool FrameSink(void *context, const VideoFrame *frame, const DetectedPhoto *result,
                       Error *error);

// What was wrong with a video has been noted.
typedef enum { VIDEO_WHOLE, VIDEO_FLAWED, VIDEO_UNREAD } VideoOutcome;

// Fails only if the detector, the sink or the machine does. The sink may use the detector, and may
// change `options`, which are read again after the first frame and then about once a second.
bool video_detect(Detector *detector, const VideoJob *video, const DetectOptions *options,
                  FrameSink *sink, void *context, VideoOutcome *outcome, Progress *progress,
                  Error *error);

// A guess at what that would take on the CPU, for device_open_for().
double video_detect_cpu_seconds(const Model *model, const VideoJob *video, DetectOptions options);
