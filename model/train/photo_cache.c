#include "model/train/photo_cache.h"

#include "base/parallel.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

// The file takes at most this part of the disk's free space.
enum { DISK_DIVISOR = 2 };

typedef enum { KEPT_NOWHERE, KEPT_IN_MEMORY, KEPT_IN_FILE } Keeping;

struct CachedPhoto {
    Keeping keeping;
    off_t offset; // in the file
    Image *copy;  // NULL until decoded; without pixels where the file has them
};

static size_t copy_bytes(const PhotoCache *cache, const Sample *sample)
{
    const double shape =
        (double)MIN(sample->width, sample->height) / MAX(sample->width, sample->height);
    return image_bytes(cache->size, (int)ceil(shape * cache->size));
}

// The file has no name, so it goes with the process. /tmp is not the default: it is often memory.
static size_t open_file(PhotoCache *cache)
{
    const char *folder = g_getenv("TMPDIR");
    g_autofree char *path = g_build_filename(folder ? folder : "/var/tmp", "cit-XXXXXX", NULL);
    cache->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    struct statvfs disk;
    if (cache->file < 0 || unlink(path) != 0 || fstatvfs(cache->file, &disk) != 0)
        return 0;
    return disk.f_bavail * disk.f_frsize / DISK_DIVISOR;
}

void photo_cache_open(PhotoCache *cache, size_t max_bytes)
{
    cache->photos = g_new0(CachedPhoto, cache->count);
    cache->file = -1;
    size_t file_bytes = 0;
    for (int i = 0; i < cache->count; i++) {
        const Sample *sample = &cache->samples[i];
        const size_t bytes = copy_bytes(cache, sample);
        // A photo that is not shrunk decodes about as fast as its pixels come off a disk.
        const bool shrunk = cache->size < MAX(sample->width, sample->height);
        if (bytes <= max_bytes - cache->memory_bytes) {
            cache->photos[i].keeping = KEPT_IN_MEMORY;
            cache->memory_bytes += bytes;
        } else if (shrunk) {
            cache->photos[i] = (CachedPhoto){KEPT_IN_FILE, .offset = (off_t)file_bytes};
            file_bytes += bytes;
        }
    }
    const size_t disk_bytes = file_bytes ? open_file(cache) : 0;
    for (int i = 0; i < cache->count; i++) {
        CachedPhoto *photo = &cache->photos[i];
        if (photo->keeping == KEPT_IN_FILE &&
            photo->offset + copy_bytes(cache, &cache->samples[i]) > disk_bytes)
            photo->keeping = KEPT_NOWHERE;
    }
}

static void image_free(Image *image)
{
    if (image)
        image_clear(image);
    g_free(image);
}

// Two threads may decode one photo at once; the first to finish keeps it.
static const Image *publish(CachedPhoto *photo, Image image)
{
    Image *copy = g_memdup2(&image, sizeof image);
    if (!g_atomic_pointer_compare_and_exchange(&photo->copy, NULL, copy))
        image_free(copy);
    return g_atomic_pointer_get(&photo->copy);
}

// Where the disk is full, the photo is decoded again next time.
static void write_copy(const PhotoCache *cache, int index, const Image *image)
{
    CachedPhoto *photo = &cache->photos[index];
    const size_t bytes = image_bytes(image->width, image->height);
    if (bytes <= copy_bytes(cache, &cache->samples[index]) &&
        pwrite(cache->file, image->pixels, bytes, photo->offset) == (ssize_t)bytes)
        publish(photo, (Image){image->width, image->height, NULL});
}

static bool read_copy(const PhotoCache *cache, int index, const Image *copy, Image *image,
                      Error *error)
{
    const size_t bytes = image_bytes(copy->width, copy->height);
    if (!image_new(image, copy->width, copy->height, error))
        return false;
    if (pread(cache->file, image->pixels, bytes, cache->photos[index].offset) == (ssize_t)bytes)
        return true;
    return fail(error, "%s: its temporary copy cannot be read; set TMPDIR to a sound disk",
                cache->samples[index].path);
}

const Image *photo_cache_get(const PhotoCache *cache, int index, Image *spare, Error *error)
{
    CachedPhoto *photo = &cache->photos[index];
    const Image *copy = g_atomic_pointer_get(&photo->copy);
    if (copy && copy->pixels)
        return copy;
    if (copy)
        return read_copy(cache, index, copy, spare, error) ? spare : NULL;
    Image image;
    if (!photo_load(cache->samples[index].path, cache->size, &image, &(PhotoInfo){0}, error))
        return NULL;
    if (photo->keeping == KEPT_IN_MEMORY)
        return publish(photo, image);
    if (photo->keeping == KEPT_IN_FILE)
        write_copy(cache, index, &image);
    *spare = image;
    return spare;
}

typedef struct {
    const PhotoCache *cache;
    double deadline;
} Filling;

static bool keep_in_time(void *context, int index, Error *error)
{
    const Filling *filling = context;
    const PhotoCache *cache = filling->cache;
    const bool stopped =
        (cache->interrupt && *cache->interrupt) || seconds_now() > filling->deadline;
    if (stopped || cache->photos[index].keeping == KEPT_NOWHERE)
        return true;
    g_auto(Image) spare = {0};
    return photo_cache_get(cache, index, &spare, error);
}

bool photo_cache_fill(PhotoCache *cache, size_t max_bytes, double deadline, Progress *progress,
                      Error *error)
{
    photo_cache_open(cache, max_bytes);
    return parallel_run(keep_in_time, &(Filling){cache, deadline}, cache->count, "Loading photos",
                        progress, error);
}

void photo_cache_clear(PhotoCache *cache)
{
    if (!cache->size)
        return;
    for (int i = 0; i < cache->count; i++)
        image_free(cache->photos[i].copy);
    g_free(cache->photos);
    if (cache->file >= 0)
        close(cache->file);
    *cache = (PhotoCache){0};
}

static bool load_part(const void *context, int index, int long_side, Image *image, PhotoInfo *info,
                      Error *error)
{
    const CachePart *part = context;
    g_assert(long_side == part->cache->size);
    const Sample *sample = &part->cache->samples[part->indices[index]];
    *info = (PhotoInfo){.width = sample->width, .height = sample->height};
    *image = (Image){0};
    const Image *copy = photo_cache_get(part->cache, part->indices[index], image, error);
    if (!copy || copy == image)
        return copy;
    if (!image_new(image, copy->width, copy->height, error))
        return false;
    memcpy(image->pixels, copy->pixels, image_bytes(copy->width, copy->height));
    return true;
}

PhotoSource photo_cache_source(const CachePart *part)
{
    return (PhotoSource){load_part, part, part->count};
}
