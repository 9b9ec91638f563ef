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

static bool keep(void *context, int index, Error *error)
{
    const PhotoCache *cache = context;
    return (cache->interrupt && *cache->interrupt) ||
           load(cache, index, &cache->kept[index], error);
}

bool photo_cache_fill(PhotoCache *cache, size_t max_bytes, Progress *progress, Error *error)
{
    cache->kept = g_new0(Image, cache->count);
    return parallel_run(keep, cache, count_that_fit(cache, max_bytes), "Loading photos", progress,
                        error);
}

void photo_cache_clear(PhotoCache *cache)
{
    for (int i = 0; cache->kept && i < cache->count; i++)
        image_clear(&cache->kept[i]);
    g_clear_pointer(&cache->kept, g_free);
}

const Image *photo_cache_get(const PhotoCache *cache, int index, Image *spare, Error *error)
{
    if (cache->kept[index].pixels)
        return &cache->kept[index];
    return load(cache, index, spare, error) ? spare : NULL;
}
