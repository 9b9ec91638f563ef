// A hidden file beside a video's saved frames says in which folder the video lies, since users'
// folders often name trees.
#pragma once

#include "base/error.h"

// `video` is its path in the dataset.
bool video_source_save(const char *frames_folder, const char *video, Error *error);

// That path, for a frame's file. NULL for any other photo. The caller frees it.
char *video_source_of(const char *photo_file);
