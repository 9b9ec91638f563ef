// Shows decoded photos to the network, view by view, and gathers its guesses.
#pragma once

#include "model/detect/detector.h"
#include "model/detect/session_cache.h"

typedef struct {
    PhotoResult result; // one that is not `ok` is passed over
    Image image;
    GArray *views; // of ViewGuesses
} ScaledPhoto;

// Adds to each photo's `views`. Views of one size go through the network together.
bool look_at_photos(SessionCache *cache, ScaledPhoto *photos, int count, int tile,
                    DetectOptions options, Error *error);
