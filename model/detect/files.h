// Runs a model on photo files.
#pragma once

#include "base/progress.h"
#include "model/detect/heatmap.h"

typedef struct {
    const char *file; // borrowed
    bool ok;          // false: it could not be read, which was noted
    int width, height;
    Detections found;
    int size, tile; // as in PhotoResult
} DetectedPhoto;

// Unless the options give a size or a tiling, each photo gets the scales that suit its fruit.
DetectOptions detect_options_searching(DetectOptions options);

// A DetectedPhoto for each of `files`, in order. The caller unrefs the array. It searches so.
GArray *detect_files(Device *device, const Model *model, const GPtrArray *files,
                     DetectOptions options, Progress *progress, Error *error);
// The same with a detector that is kept for more.
GArray *detect_files_with(Detector *detector, const GPtrArray *files, DetectOptions options,
                          Progress *progress, Error *error);
// A guess at what that would take on the CPU, for device_open_for().
double detect_files_cpu_seconds(const Model *model, const GPtrArray *files, DetectOptions options);

// A Heatmap for each DetectedPhoto, of what scores `threshold` or more. The caller unrefs the
// array.
GArray *explain_photos(Device *device, const Model *model, const GArray *photos, double threshold,
                       Progress *progress, Error *error);
