// Runs a model on photo files, and draws what it found.
#pragma once

#include "model/detect/heatmap.h"
#include "model/detect/tiling.h"

// A DetectedPhoto for each of `files`, in order. The caller unrefs the array.
GArray *detect_files(Device *device, const Model *model, const GPtrArray *files,
                     DetectOptions options, Progress *progress, Error *error);

// The same with another tiling than TILING_DEFAULT.
GArray *detect_files_tiled(Device *device, const Model *model, const GPtrArray *files,
                           DetectOptions options, int tiling, Progress *progress, Error *error);

// A Heatmap for each DetectedPhoto, of what scores `threshold` or more. The caller unrefs the
// array.
GArray *explain_photos(Device *device, const Model *model, const GArray *photos, double threshold,
                       Progress *progress, Error *error);

// Makes `folder` ready for drawings of `files`. Refuses one that holds anything not written by cit.
bool drawings_prepare(const char *folder, const GPtrArray *files, Error *error);

// Writes each photo with its boxes as a JPEG, in sub-folders like those that the photos are in.
// `heatmaps` is NULL, or has a Heatmap for each photo, to go under its boxes.
bool drawings_write(const char *folder, const GArray *photos, const GArray *heatmaps,
                    const char *const *classes, Progress *progress, Error *error);
