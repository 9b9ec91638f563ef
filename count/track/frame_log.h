// Each frame's detections, kept until the last frame has settled which fruit count. They wait in a
// temporary file, so that a long video takes no more memory.
#pragma once

#include "count/track/census.h"
#include "model/detect/files.h"

typedef struct {
    const char *file; // borrowed: the photo, or the video
    int number;       // of a video's frame, from 0; -1 for a photo
    double time;      // of a video's frame, in seconds
    int width, height;
    Detections found; // owned
    int *fruit;       // owned; for each detection, the number of its fruit, or 0 if none counts
    int total;        // of the fruit so far
} NumberedFrame;

void numbered_frame_clear(NumberedFrame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NumberedFrame, numbered_frame_clear)

typedef struct FrameLog FrameLog;

FrameLog *frame_log_new(Error *error);
void frame_log_free(FrameLog *log);

// The frame's `fruit` are the ids of tracks as yet.
bool frame_log_add(FrameLog *log, const NumberedFrame *frame, Error *error);

// Goes back to the first frame, and returns how many there are.
int frame_log_rewind(FrameLog *log);

// Fills a zeroed frame with the next one, as the closed census numbers its fruit.
bool frame_log_read(FrameLog *log, const Census *census, NumberedFrame *frame, Error *error);
