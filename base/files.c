#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

GBytes *file_read(const char *path, size_t max_size, Error *error)
{
    struct stat status;
    g_autoptr(GError) cause = NULL;
    char *bytes = NULL;
    gsize size = 0;
    if (stat(path, &status) != 0)
        error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILURE, "%s: %s", path,
                  g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        error_set(error, ERROR_FAILURE, "%s: not a regular file", path);
    else if ((size_t)status.st_size > max_size)
        error_set(error, ERROR_FAILURE, "%s: larger than the limit of %zu MB", path,
                  max_size >> 20);
    else if (!g_file_get_contents(path, &bytes, &size, &cause))
        error_set(error, cause->code == G_FILE_ERROR_NOMEM ? ERROR_MEMORY : ERROR_FAILURE, "%s",
                  cause->message);
    return bytes ? g_bytes_new_take(bytes, size) : NULL;
}

static bool write_whole(const char *path, const void *bytes, size_t size,
                        GFileSetContentsFlags syncing, Error *error)
{
    g_autoptr(GError) cause = NULL;
    const GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | syncing;
    if (!g_file_set_contents_full(path, bytes, (gssize)size, flags, 0666, &cause))
        return fail_as(error, ERROR_STORAGE, "%s: %s", path, cause->message);
    return true;
}

bool file_write(const char *path, const void *bytes, size_t size, Error *error)
{
    return write_whole(path, bytes, size, G_FILE_SET_CONTENTS_DURABLE, error);
}

bool file_write_lazily(const char *path, const void *bytes, size_t size, Error *error)
{
    return write_whole(path, bytes, size, G_FILE_SET_CONTENTS_ONLY_EXISTING, error);
}

bool folder_check_writable(const char *folder, Error *error)
{
    // Only a folder has a "." in it.
    g_autofree char *inside = g_build_filename(folder, ".", NULL);
    if (access(inside, W_OK | X_OK) == 0)
        return true;
    const int cause = errno;
    g_autofree char *parent = g_path_get_dirname(folder);
    if (cause == ENOENT && !g_str_equal(parent, folder))
        return folder_check_writable(parent, error);
    return fail_as(error, ERROR_STORAGE, "%s: cannot write there: %s; choose another place", folder,
                   g_strerror(cause));
}

bool file_check_own(const char *path, const char *start, const char *option, const char *example,
                    Error *error)
{
    if (g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_usage(error, "%s takes a file, such as %s, not '%s'", option, example, path);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!folder_check_writable(folder, error))
        return false;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GBytes) old = file_read(path, G_MAXINT, error);
    if (!old)
        return false;
    const size_t size = g_bytes_get_size(old), length = strlen(start);
    return size == 0 || (size >= length && !memcmp(g_bytes_get_data(old, NULL), start, length)) ||
           fail(error, "%s: cit did not write this file; move it, or give %s another name", path,
                option);
}

bool folder_make(const char *path, Error *error)
{
    if (g_mkdir_with_parents(path, 0777) != 0)
        return fail_as(error, ERROR_STORAGE, "%s: cannot make this folder: %s", path,
                       g_strerror(errno));
    return true;
}
