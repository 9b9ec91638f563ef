// The training photos at the network's scale: as many as fit are decoded once and kept.
#pragma once

#include "base/progress.h"
#include "image/image.h"
#include "model/sample.h"

#include <signal.h>

typedef struct {
    const Sample *samples; // borrowed
    int count, size;
    const volatile sig_atomic_t *interrupt; // once set, filling stops; may be NULL
    int room;                               // the first this many samples fit
    Image **kept;                           // for those; NULL until decoded
} PhotoCache;

// Decodes until `deadline`, on seconds_now()'s clock, and leaves the rest until each is first
// wanted. Clear the cache even after a failure.
bool photo_cache_fill(PhotoCache *cache, size_t max_bytes, double deadline, Progress *progress,
                      Error *error);
void photo_cache_clear(PhotoCache *cache);

// The kept picture, or else `spare`, newly decoded, which the caller clears. For any thread.
const Image *photo_cache_get(const PhotoCache *cache, int index, Image *spare, Error *error);
