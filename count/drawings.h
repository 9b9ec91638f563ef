// Photos with their boxes drawn on them, in a folder that is cit's alone.
#pragma once

#include "model/detect/files.h"

// Refuses a folder that could not take drawings of `files`, or holds what cit did not write.
bool drawings_check(const char *folder, const GPtrArray *files, Error *error);

// Writes each photo with its boxes as a JPEG, in sub-folders like those that the photos are in.
// `heatmaps` is NULL, or has a Heatmap for each photo, to go under its boxes.
bool drawings_write(const char *folder, const GArray *photos, const GArray *heatmaps,
                    const char *const *classes, Progress *progress, Error *error);
