// Photos and videos with boxes drawn on them, in a folder that is cit's alone.
#pragma once

#include "count/video_detect.h"

// A drawing lies in sub-folders like those that its original is in.
typedef struct DrawingFolder DrawingFolder;

// For drawings of any of `files`, of which there is at least one. Refuses a folder that could not
// take them, or holds what cit did not write. It borrows `path`, and makes nothing yet.
DrawingFolder *drawing_folder_new(const char *path, const GPtrArray *files, Error *error);
void drawing_folder_free(DrawingFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DrawingFolder, drawing_folder_free)

// Saves the drawing of `file` as a JPEG. Safe to call from several threads.
bool drawing_save_photo(DrawingFolder *folder, const char *file, const Image *image, Error *error);

// Starts the drawing of `file` as an MP4, for frames of the size of `first`.
VideoWriter *drawing_create_video(DrawingFolder *folder, const char *file, const Image *first,
                                  double rate, Error *error);

// Writes each DetectedPhoto with its boxes. `heatmaps` is NULL, or has a Heatmap for each photo, to
// go under its boxes.
bool drawings_write(DrawingFolder *folder, const GArray *photos, const GArray *heatmaps,
                    const char *const *classes, Progress *progress, Error *error);

// Adds a frame with its boxes to `*writer`, which it creates if that is NULL.
bool draw_frame(DrawingFolder *folder, const VideoJob *video, const VideoFrame *frame,
                Detections found, const char *const *classes, VideoWriter **writer, Error *error);
