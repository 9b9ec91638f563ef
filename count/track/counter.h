// Counts each fruit of an input once: it detects, tracks and measures.
#pragma once

#include "count/drawings.h"
#include "count/track/frame_log.h"
#include "count/track/inputs.h"
#include "experiment/runs/weights.h"

// Frames a second that are taken of a video.
#define COUNTING_FPS 10.0

typedef bool NumberedSink(void *context, const NumberedFrame *frame, Error *error);

typedef struct {
    const ChosenModel *model;
    CountMethod method;
    const char *db;          // for its regions to ignore
    DrawingFolder *drawings; // may be NULL
    NumberedSink *sink;      // may be NULL; it gets an input's frames once that is counted
    void *context;
} CountSettings;

// A guess at what the input's detection would take on the CPU, for device_open_for().
double count_cpu_seconds(const CountSettings *settings, const CountInput *input);

// A tally with no fruit yet, which tells how they are to be counted.
Tally *count_empty_tally(const CountSettings *settings, const char *path);

typedef struct Counter Counter;

// It borrows all that it is given.
Counter *counter_new(Device *device, const CountSettings *settings, Progress *progress,
                     Error *error);
void counter_free(Counter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counter, counter_free)

// `*tally` is the caller's, or NULL if nothing of the input could be read, which has been noted.
bool counter_count(Counter *counter, const CountInput *input, Tally **tally, Error *error);

// Gives the last notes. Returns in how many inputs fruit may have counted twice.
int counter_finish(const Counter *counter);
