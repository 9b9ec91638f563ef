#include "model/train/saver.h"

#include "model/train/train.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool put_in_place(const char *draft, const char *path, Error *error)
{
    if (rename(draft, path) != 0) {
        error_set(error, ERROR_STORAGE, "%s: %s", path, g_strerror(errno));
        unlink(draft);
        return false;
    }
    g_autofree char *parent = g_path_get_dirname(path);
    const int folder = open(parent, O_RDONLY | O_CLOEXEC);
    if (folder >= 0) { // so that the new name survives a power cut
        fsync(folder);
        close(folder);
    }
    return true;
}

static void *write_file(void *context)
{
    Saver *saver = context;
    g_autoptr(SafetensorsWriter) writer = g_steal_pointer(&saver->writer);
    g_autofree char *draft = g_strconcat(saver->path, TRAIN_DRAFT_MARK, NULL);
    saver->failed = !safetensors_write(writer, draft, &saver->error) ||
                    !put_in_place(draft, saver->path, &saver->error);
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
