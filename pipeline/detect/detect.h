// Runs a model on photo files.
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
