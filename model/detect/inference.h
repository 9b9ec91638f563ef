// Shows decoded photos to the network, view by view, and gathers its candidates.
#pragma once

#include "model/detect/detector.h"
#include "model/detect/session_cache.h"

typedef struct {
    PhotoResult result; // one that is not `ok` is passed over
    Image image;
    int tile;
    GArray *views; // of ViewCandidates
} ScaledPhoto;

// Adds to each photo's `views`. Views of one size go through the network together.
bool infer_photos(SessionCache *cache, ScaledPhoto *const *photos, int count, DetectOptions options,
                  Error *error);
