// Which frames of a video are worth labelling: sharp ones that show something new.
#pragma once

#include "base/progress.h"
#include "image/video.h"

typedef bool KeptFrameSink(void *context, const VideoFrame *frame, Error *error);

// Reads to the end of the video, which is sampled at video_frames_step(). `sink` borrows the kept
// frames, in order. The caller then calls video_finish().
bool video_frames_choose(VideoReader *reader, const char *name, KeptFrameSink *sink, void *context,
                         Progress *progress, Error *error);

int video_frames_step(const VideoInfo *info);
