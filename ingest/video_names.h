// A saved frame is named after its video, as in walk-v3fa9c2d107-000123.jpg: the video's stem, a
// digest of its content, and the frame's number. So it is known wherever it is copied or exported.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Beside the database. It holds a folder of frames for each video.
#define FRAMES_FOLDER "cit-frames"

typedef uint64_t VideoId;

// From the size and the two ends of the file, which is quick. False if it cannot be read.
bool video_id_of(const char *file, VideoId *id);

// The name of the video's folder, and that of a frame in it. The caller frees each.
char *video_folder_name(const char *video, VideoId id);
char *video_frame_name(const char *folder_name, int number);

// Whether the name is that of a video's folder, or of a frame.
bool video_folder_parse(const char *name, VideoId *id);
bool video_frame_parse(const char *name, VideoId *id, int *number);
