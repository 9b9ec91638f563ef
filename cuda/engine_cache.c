#include "cuda/engine_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

Engine *engine_cache_load(const CudaDevice *device, const char *name)
{
    g_autofree char *path = g_build_filename(device->base.cache_folder, name, NULL);
    char *bytes;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    g_autoptr(GBytes) saved = g_bytes_new_take(bytes, size);
    Error ignored;
    return engine_load(&device->card, saved, &ignored);
}

void engine_cache_store(const CudaDevice *device, const char *name, GBytes *saved)
{
    g_autofree char *path = g_build_filename(device->base.cache_folder, name, NULL);
    g_file_set_contents(path, g_bytes_get_data(saved, NULL), (gssize)g_bytes_get_size(saved), NULL);
}

// A mark holds a byte for each trial that began and did not end well. One proves nothing, since
// Ctrl-C or a kill leaves it too.
enum { STRIKES_THAT_BAR = 2 };

// The lock tells a trial that another command is in the middle of from one that never ended.
bool fault_mark_begin(FaultMark *mark, const CudaDevice *device, const char *name)
{
    *mark = (FaultMark){g_strdup_printf("%s/%s.faulted", device->base.cache_folder, name), -1};
    const int file = open(mark->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return true;
    const bool locked = flock(file, LOCK_EX | LOCK_NB) == 0;
    const off_t bytes = lseek(file, 0, SEEK_END);
    const bool barred = (locked ? bytes : bytes - 1) >= STRIKES_THAT_BAR;
    if (locked && !barred && ftruncate(file, bytes + 1) == 0)
        mark->file = file;
    else
        close(file);
    if (barred)
        g_free(mark->path);
    return !barred;
}

void fault_mark_end(FaultMark *mark, bool survived)
{
    // Set for a command that has opened it but not yet locked it, too.
    const off_t bytes = survived ? 0 : STRIKES_THAT_BAR + 1;
    if (mark->file >= 0 && ftruncate(mark->file, bytes) == 0 && survived)
        unlink(mark->path);
    if (mark->file >= 0)
        close(mark->file);
    g_free(mark->path);
}
