// The one size at which a video's frames are shown to the network. A search of every frame would
// take several times as long, and far fruit would come and go with its choices.
#pragma once

#include "image/video.h"
#include "model/detect/detector.h"

enum { REMEMBERED_SIZES = 3 };

typedef struct {
    Detector *detector;
    const Model *model;
    DetectOptions search;
    DetectOptions options; // for the frames to come; those of the search until it finds fruit
    double next_time;
    int sizes[REMEMBERED_SIZES], searches;
} FrameScale;

// Gets each frame, and now and then searches one. Nothing changes if the user gave a size.
bool frame_scale_follow(FrameScale *scale, const VideoFrame *frame, Error *error);
