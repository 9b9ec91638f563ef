// An input's frames, with the number of each counted fruit and the running total.
#pragma once

#include "count/drawings.h"
#include "count/track/frame_log.h"
#include "count/track/inputs.h"

// A video gives a video of the frames that were counted, and photos give photos.
bool draw_numbered(DrawingFolder *folder, const CountInput *input, FrameLog *log,
                   const Census *census, Progress *progress, Error *error);
