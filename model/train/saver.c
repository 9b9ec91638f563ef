#include "model/train/saver.h"

static void *write_file(void *context)
{
    Saver *saver = context;
    g_autoptr(SafetensorsWriter) writer = g_steal_pointer(&saver->writer);
    saver->failed = !safetensors_write(writer, saver->path, &saver->error);
    return NULL;
}

bool saver_start(Saver *saver, SafetensorsWriter *writer, const char *path, Error *error)
{
    if (!saver_wait(saver, error)) {
        safetensors_writer_free(writer);
        return false;
    }
    saver->writer = writer;
    saver->path = path;
    saver->thread = g_thread_try_new("save", write_file, saver, NULL);
    if (!saver->thread)
        write_file(saver);
    return true;
}

bool saver_wait(Saver *saver, Error *error)
{
    if (saver->thread)
        g_thread_join(g_steal_pointer(&saver->thread));
    if (saver->failed)
        *error = saver->error;
    return !saver->failed;
}
