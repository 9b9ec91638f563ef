#include "db/waiting.h"

#include "db/db.h"

#include <fcntl.h>

enum { SECONDS_FOR_CIT = 600, LONGEST_SLEEP_MS = 100 };

static Progress *listener;
static double patience = DB_PATIENCE_SECONDS;

void db_set_waiting(Progress *progress, double seconds)
{
    listener = progress;
    patience = seconds;
}

// The name of a program on this machine that holds a lock, or NULL. The caller frees it.
static char *lock_holder(int file)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = LOCK_BYTES_START, .l_len = LOCK_BYTES};
    if (fcntl(file, F_GETLK, &range) != 0 || range.l_type == F_UNLCK)
        return NULL;
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", (int)range.l_pid);
    char *name = NULL;
    return g_file_get_contents(path, &name, NULL, NULL) ? g_strchomp(name) : NULL;
}

bool wait_for_lock(Wait *wait, int tries, const char *path, int file, bool cit_has_turn)
{
    if (tries == 0)
        wait->since = seconds_now();
    const double waited = seconds_now() - wait->since;
    if (waited > patience / 10) {
        g_autofree char *holder = lock_holder(file);
        // cit's locks end by themselves. Another program's may not, and on SMB there may be none.
        const bool by_cit = cit_has_turn || g_strcmp0(holder, "cit") == 0 ||
                            (holder && g_str_has_prefix(holder, "cit-"));
        const double limit = by_cit ? SECONDS_FOR_CIT : patience;
        if (!wait->noted)
            progress_note(listener, "%s is locked%s%s; waiting for up to %g seconds", path,
                          holder ? " by " : "", holder ? holder : "", limit);
        wait->noted = true;
        if (waited > limit)
            return false;
    }
    g_usleep(1000UL * (gulong)MIN(1 + 2 * tries, LONGEST_SLEEP_MS));
    return true;
}
