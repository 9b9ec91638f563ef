// Follows fruit through the frames of a video, or through a run of photos, so as to count each
// once. It relies on fruit that stand still before a camera that moves.
#pragma once

#include "count/track/census.h"
#include "count/track/texture.h"
#include "model/sample.h"

typedef struct {
    int width, height; // in the pixels of the boxes
    Pyramid pyramid;
    Detections found;  // some may be under the threshold: they help to follow a fruit
    double *diameters; // for each, in those pixels, or NaN; may be NULL
} TrackedFrame;

void tracked_frame_clear(TrackedFrame *frame);

typedef struct {
    double threshold;
    int classes;
    // Where the camera's motion is lost, a video's fruit may yet be found again, but a run of
    // photos ends.
    bool is_video;
} TrackerSettings;

typedef struct Tracker Tracker;

// It borrows the census, and enters each fruit there once it has left it behind.
Tracker *tracker_new(TrackerSettings settings, Census *census);
void tracker_free(Tracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, tracker_free)

// Takes the frame's pyramid, and gives each detection's track in `ids`, or 0. Returns false if the
// frame could not be laid on the one before it.
bool tracker_add(Tracker *tracker, TrackedFrame *frame, int *ids);

// Enters the fruit that it still follows.
void tracker_finish(Tracker *tracker);
