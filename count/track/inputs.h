// What gets a count of its own: a video, or the photos of one folder.
#pragma once

#include "count/video_detect.h"

typedef struct {
    char *path;        // of the video or the folder
    GPtrArray *photos; // their paths, in the order of the walk; NULL for a video
    VideoJob video;    // filled by count_input_probe()
} CountInput;

// The CountInputs of `files`, which they borrow. With `each_photo`, a photo is an input too. The
// caller unrefs the array.
GPtrArray *count_inputs_of(const GPtrArray *files, bool each_photo);

// Readies a video to be read at about `fps` frames a second. Photos need nothing.
bool count_input_probe(CountInput *input, double fps, Error *error);
