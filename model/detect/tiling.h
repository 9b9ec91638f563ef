// At what size, and in what tiles, each photo is shown to the network.
#pragma once

#include "base/progress.h"
#include "model/detect/detector.h"

// A tiling is one of these, or the side of a tile in the photo's own pixels.
enum {
    TILING_DEFAULT = 0, // as the weights record; TILING_AUTO for the starter model
    TILING_AUTO = -1,   // at the size that shows each photo's fruit best
    TILING_NONE = -2,   // whole, in one look
};

enum { SMALLEST_TILING = 64 };

typedef struct {
    const char *file; // borrowed
    bool ok;          // false: it could not be read, which was noted
    int width, height;
    Detections found;
    int size, tile; // how it was shown to the network, as in DetectOptions
} DetectedPhoto;

// As detector_run(), for a detector of `model`. `photos` start with only their files, and the
// caller frees their `found.items`, even on failure. With a size in `options`, the default is one
// look.
bool detector_run_tiled(Detector *detector, const Model *model, DetectedPhoto *photos, int count,
                        DetectOptions options, int tiling, Progress *progress, Error *error);
