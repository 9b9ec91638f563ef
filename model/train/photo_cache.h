// Photos at the network's scale, each decoded once. The copies that do not fit in memory go to a
// temporary file, pixel for pixel, so a run's weights do not depend on the memory that it had.
#pragma once

#include "base/progress.h"
#include "model/detect/source.h"
#include "model/sample.h"

#include <signal.h>

typedef struct CachedPhoto CachedPhoto;

// The caller sets the first four, and leaves the rest zeros.
typedef struct {
    const Sample *samples; // borrowed
    int count, size;
    const volatile sig_atomic_t *interrupt; // once set, filling stops; may be NULL
    CachedPhoto *photos;
    size_t memory_bytes; // taken once the cache is full
    int file;            // -1 if there is none
} PhotoCache;

// Plans for at most `max_bytes` of memory. Each photo is decoded when it is first wanted.
void photo_cache_open(PhotoCache *cache, size_t max_bytes);
// Opens it, and decodes ahead until `deadline`, on seconds_now()'s clock. Clear the cache even
// after a failure.
bool photo_cache_fill(PhotoCache *cache, size_t max_bytes, double deadline, Progress *progress,
                      Error *error);
void photo_cache_clear(PhotoCache *cache);

// The picture in memory, or else `spare`, newly read, which the caller clears. For any thread.
const Image *photo_cache_get(const PhotoCache *cache, int index, Image *spare, Error *error);

// Some of a cache's photos, by their indices.
typedef struct {
    const PhotoCache *cache;
    const int *indices;
    int count;
} CachePart;

// For detection at the cache's size. The source borrows `part`.
PhotoSource photo_cache_source(const CachePart *part);
