#include "model/train/photo_cache.h"

#include "base/parallel.h"
#include "image/decode.h"

static bool load(const PhotoCache *cache, int index, Image *image, Error *error)
{
    PhotoInfo info;
    return photo_load(cache->samples[index].path, cache->size, image, &info, error);
}

static int count_that_fit(const PhotoCache *cache, size_t max_bytes)
{
    double bytes = 0;
    for (int i = 0; i < cache->count; i++) {
        const Sample *sample = &cache->samples[i];
        bytes += (double)image_bytes(cache->size, cache->size) *
                 MIN(sample->width, sample->height) / MAX(sample->width, sample->height);
        if (bytes > (double)max_bytes)
            return i;
    }
    return cache->count;
}

static void image_free(Image *image)
{
    if (image)
        image_clear(image);
    g_free(image);
}

// Two threads may decode one photo at once; the first to finish keeps it.
static const Image *keep(const PhotoCache *cache, int index, Error *error)
{
    Image **kept = &cache->kept[index];
    if (!g_atomic_pointer_get(kept)) {
        Image *image = g_new0(Image, 1);
        if (!load(cache, index, image, error)) {
            image_free(image);
            return NULL;
        }
        if (!g_atomic_pointer_compare_and_exchange(kept, NULL, image))
            image_free(image);
    }
    return g_atomic_pointer_get(kept);
}

typedef struct {
    const PhotoCache *cache;
    double deadline;
} Filling;

static bool keep_in_time(void *context, int index, Error *error)
{
    const Filling *filling = context;
    const PhotoCache *cache = filling->cache;
    return (cache->interrupt && *cache->interrupt) || seconds_now() > filling->deadline ||
           keep(cache, index, error);
}

bool photo_cache_fill(PhotoCache *cache, size_t max_bytes, double deadline, Progress *progress,
                      Error *error)
{
    cache->room = count_that_fit(cache, max_bytes);
    cache->kept = g_new0(Image *, cache->room);
    return parallel_run(keep_in_time, &(Filling){cache, deadline}, cache->room, "Loading photos",
                        progress, error);
}

void photo_cache_clear(PhotoCache *cache)
{
    while (cache->room > 0)
        image_free(cache->kept[--cache->room]);
    g_clear_pointer(&cache->kept, g_free);
}

const Image *photo_cache_get(const PhotoCache *cache, int index, Image *spare, Error *error)
{
    if (index < cache->room)
        return keep(cache, index, error);
    return load(cache, index, spare, error) ? spare : NULL;
}
