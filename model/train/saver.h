// Writes weights and checkpoints on a thread of its own, one at a time, while training goes on.
#pragma once

#include "formats/safetensors.h"

// Starts zeroed, and must stay where it is until it has been waited for.
typedef struct {
    GThread *thread;
    SafetensorsWriter *writer;
    const char *path;
    bool failed;
    Error error;
} Saver;

// Waits for the file before, and starts on this one. It takes `writer`, and borrows `path`.
bool saver_start(Saver *saver, SafetensorsWriter *writer, const char *path, Error *error);

// Returns once all is on the disk, or fails if a file could not be written.
bool saver_wait(Saver *saver, Error *error);
