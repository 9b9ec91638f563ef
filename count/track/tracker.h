// Follows fruit through the frames of a video, or through a run of photos, so as to count each
// once. It relies on fruit that stand still before a camera that moves.
#pragma once

#include "count/track/census.h"
#include "count/track/motion.h"
#include "model/sample.h"

typedef struct {
    int width, height; // in the pixels of the boxes
    Pyramid pyramid;
    Detections found;        // best first; those under the threshold only help to follow a fruit
    const double *diameters; // for each, or NaN; may be NULL
} TrackedFrame;

typedef struct {
    double threshold;
    int classes;
    double rate; // frames a second; 0 for photos
} TrackerSettings;

typedef struct Tracker Tracker;

// It borrows the census, and enters each fruit there once it has left it behind.
Tracker *tracker_new(TrackerSettings settings, Census *census);
void tracker_free(Tracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, tracker_free)

// The camera's motion from the last frame to this one. False if no overlap is found.
bool tracker_locate(const Tracker *tracker, const Pyramid *pyramid, Motion *motion);

// Takes the frame's pyramid, and gives each detection's track in `ids`, or 0. `motion` is NULL if
// it is unknown.
void tracker_add(Tracker *tracker, TrackedFrame *frame, const Motion *motion, int *ids);

// Whether the last frame showed any.
bool tracker_sees_fruit(const Tracker *tracker);

// Enters the fruit that it still follows.
void tracker_finish(Tracker *tracker);
