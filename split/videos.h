// The frames that cit-ingest saved, which their names tie to their video.
#pragma once

#include "db/splits.h"
#include "ingest/video_names.h"

typedef struct {
    VideoId video;
    int number; // in the video
    int photo;
} SavedFrame;

// Of SavedFrame, by video and number. The caller unrefs it.
GArray *saved_frames(const Dataset *dataset);

// Joins the frames of each video in the forest `parent`, but not across a cut.
void saved_frames_join(const Split *split, const GArray *frames, int *parent);
