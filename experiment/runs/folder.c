#include "experiment/runs/folder.h"

#include "base/files.h"
#include "base/paths.h"
#include "model/train/train.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// Another cit may be holding the lock only to look at it.
enum { LOCK_TRIES = 10, LOCK_PAUSE_MICROSECONDS = 20000 };

static const char *const OWN_FILES[] = {
    TRAIN_BEST_FILE, TRAIN_LAST_FILE, RUN_SETTINGS_FILE, RUN_CURVES_FILE, RUN_LOG_FILE,
    RUN_RECORD_FILE, RUN_JOB_FILE,    RUN_REPORT_FILE,   RUN_LOCK_FILE,   NULL};

bool run_folder_has(const char *folder, const char *name)
{
    g_autofree char *path = path_join(folder, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void run_folder_delete(const char *folder, const char *name)
{
    g_autofree char *path = path_join(folder, name);
    unlink(path);
}

static void delete_matching(const char *folder, const char *pattern)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (g_regex_match_simple(pattern, name, 0, 0))
            run_folder_delete(folder, name);
}

// A kill in the middle of a save leaves a file that may be as large as the weights.
static void remove_unfinished_saves(const char *folder)
{
    delete_matching(folder, "\\Q" TRAIN_DRAFT_MARK);
}

static bool take(int lock)
{
    for (int tries = 1; flock(lock, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
            return false;
        g_usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return true;
}

RunLock run_lock(const char *folder, Error *error)
{
    g_autofree char *path = path_join(folder, RUN_LOCK_FILE);
    if (!folder_make(folder, error))
        return -1;
    const RunLock lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock >= 0 && take(lock)) {
        remove_unfinished_saves(folder);
        return lock;
    }
    if (errno == EWOULDBLOCK)
        error_set(error, ERROR_BUSY, "run %s is being trained by another cit", path_name(folder));
    else
        error_set(error, ERROR_FAILURE, "%s: %s", path, g_strerror(errno));
    run_unlock(lock);
    return -1;
}

void run_unlock(RunLock lock)
{
    if (lock >= 0)
        close(lock);
}

bool run_is_locked(const char *folder)
{
    g_autofree char *path = path_join(folder, RUN_LOCK_FILE);
    g_auto(RunLock) lock = open(path, O_RDONLY | O_CLOEXEC);
    return lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static bool remove_if_empty(const char *folder)
{
    if (rmdir(folder) != 0)
        return errno == ENOENT;
    g_autofree char *all_runs = g_path_get_dirname(folder);
    rmdir(all_runs);
    return true;
}

bool run_folder_remove(const char *folder)
{
    remove_unfinished_saves(folder);
    for (const char *const *name = OWN_FILES; *name; name++)
        run_folder_delete(folder, *name);
    return remove_if_empty(folder);
}

bool study_folder_check(const char *folder, Error *error)
{
    g_autofree char *script = path_join(folder, STUDY_SCRIPT_FILE);
    return file_check_own(script, STUDY_SCRIPT_START, "the study", STUDY_SCRIPT_FILE, error);
}

bool study_folder_remove(const char *folder)
{
    if (run_folder_has(folder, STUDY_SCRIPT_FILE) && study_folder_check(folder, &(Error){0})) {
        delete_matching(folder, "^slurm-\\d+_\\d+\\.out$");
        run_folder_delete(folder, STUDY_SCRIPT_FILE);
    }
    return remove_if_empty(folder);
}
