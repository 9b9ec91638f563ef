#include "base/output_folder.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

// A line of the list is a hash in hexadecimal, a space and an escaped name.
enum { HASH_DIGITS = 16 };

struct OutputFolder {
    char *path;
    int list; // open for appending, and locked against a second cit
};

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool has_hash(const char *path, uint64_t hash)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return file &&
           XXH3_64bits(g_mapped_file_get_contents(file), g_mapped_file_get_length(file)) == hash;
}

// Adds to `ours` the names on the list whose files are still there, in the order of their writing.
static bool find_our_files(const char *path, const char *list_path, GPtrArray *ours, Error *error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(list_path, &text, NULL, NULL))
        return true;
    char *rest = text;
    // A line that a kill or a full disk left without its end names no file that was written.
    for (const char *line; (line = strsep(&rest, "\n")) && rest;) {
        if (strlen(line) <= HASH_DIGITS + 1 || g_str_has_suffix(line, "\\"))
            continue;
        g_autofree char *name = g_strcompress(line + HASH_DIGITS + 1);
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (g_str_has_prefix(name, "../") || strstr(name, "/../") || !exists(file))
            continue;
        if (!has_hash(file, g_ascii_strtoull(line, NULL, 16)))
            return fail(error,
                        "%s: changed since cit wrote it, and would be lost; move it away or "
                        "choose another folder",
                        file);
        g_ptr_array_add(ours, g_steal_pointer(&name));
    }
    return true;
}

static bool check_way_is_clear(const char *path, const GPtrArray *names, const GPtrArray *ours,
                               Error *error)
{
    g_autoptr(GHashTable) replaceable = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < ours->len; i++)
        g_hash_table_add(replaceable, ours->pdata[i]);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *file = g_build_filename(path, names->pdata[i], NULL);
        if (!g_hash_table_contains(replaceable, names->pdata[i]) && exists(file))
            return fail(error,
                        "%s: cit did not write this file and will not replace it; choose "
                        "another folder",
                        file);
    }
    return true;
}

// The newest first, so that a kill leaves what an unfinished filling would.
static bool remove_files(const char *path, const GPtrArray *names, Error *error)
{
    for (guint i = names->len; i-- > 0;) {
        g_autofree char *file = g_build_filename(path, names->pdata[i], NULL);
        if (unlink(file) != 0 && errno != ENOENT)
            return fail(error, "%s: cannot remove: %s", file, g_strerror(errno));
        // Its folders go too, once they are empty.
        for (char *slash; (slash = strrchr(file, '/')) && (size_t)(slash - file) > strlen(path);) {
            *slash = '\0';
            if (rmdir(file) != 0)
                break;
        }
    }
    return true;
}

static bool fail_to_write(const OutputFolder *folder, Error *error)
{
    return fail_as(error, ERROR_STORAGE, "%s: cannot write here: %s", folder->path,
                   g_strerror(errno));
}

static bool lock_list(OutputFolder *folder, const char *list_path, Error *error)
{
    folder->list = open(list_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (folder->list < 0)
        return fail_to_write(folder, error);
    if (flock(folder->list, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail_as(error, ERROR_BUSY, "%s: another cit is writing here; wait for it",
                       folder->path);
    return true;
}

// A write that falls short gives no cause, but the next one does.
static bool add_to_list(const OutputFolder *folder, const char *line, Error *error)
{
    for (ssize_t written; *line; line += written)
        if ((written = write(folder->list, line, strlen(line))) < 0)
            return fail_to_write(folder, error);
    return true;
}

OutputFolder *output_folder_open(const char *path, const char *list_name, const GPtrArray *names,
                                 Error *error)
{
    g_autofree char *list_path = g_build_filename(path, list_name, NULL);
    g_autoptr(GPtrArray) ours = g_ptr_array_new_with_free_func(g_free);
    if (!exists(list_path) &&
        !(check_way_is_clear(path, names, ours, error) && folder_make(path, error)))
        return NULL;
    g_autoptr(OutputFolder) folder = g_new(OutputFolder, 1);
    folder->path = g_strdup(path);
    // Locked before it is read, or another cit's newest files would look like a stranger's.
    if (!lock_list(folder, list_path, error) || !find_our_files(path, list_path, ours, error))
        return NULL;
    if (!check_way_is_clear(path, names, ours, error) || !remove_files(path, ours, error))
        return NULL;
    if (ftruncate(folder->list, 0) != 0) {
        fail_to_write(folder, error);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

bool output_folder_write(OutputFolder *folder, const char *name, const void *bytes, size_t size,
                         Error *error)
{
    g_autofree char *file = g_build_filename(folder->path, name, NULL);
    g_autofree char *parent = g_path_get_dirname(file);
    g_autofree char *escaped = g_strescape(name, NULL);
    g_autofree char *line = g_strdup_printf("%0*" G_GINT64_MODIFIER "x %s\n", HASH_DIGITS,
                                            (guint64)XXH3_64bits(bytes, size), escaped);
    // Listed first and written whole, so that a kill leaves nothing that looks like a stranger's.
    return add_to_list(folder, line, error) &&
           (g_file_test(parent, G_FILE_TEST_IS_DIR) || folder_make(parent, error)) &&
           file_write_lazily(file, bytes, size, error);
}

void output_folder_close(OutputFolder *folder)
{
    if (folder->list >= 0)
        close(folder->list);
    g_free(folder->path);
    g_free(folder);
}
