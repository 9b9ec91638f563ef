// Threads meet after every operation. Spinning there is much the fastest way on free cores, but on
// taken ones it keeps out the very thread that is waited for. libgomp has no call to switch, yet it
// all but stops spinning while it has more threads than cores, so an idle team serves as one.
#include "base/crowding.h"

#include "base/threads.h"

#include <glib.h>
#include <omp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { POLL_MICROSECONDS = 50000, CALM_POLLS = 10 };

static GThread *watcher;
static GAsyncQueue *alarm_bell;
static int allowed, ending;

// How long this process's threads have been ready to run but without a core.
static double seconds_queued(void)
{
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    double total = 0;
    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *path = g_strdup_printf("/proc/self/task/%s/schedstat", thread);
        g_autofree char *times = NULL; // running, queued; in nanoseconds
        if (g_file_get_contents(path, &times, NULL, NULL))
            total += g_ascii_strtod(times + strcspn(times, " "), NULL) * 1e-9;
    }
    return total;
}

static gboolean poll_crowded(void)
{
    const double before = seconds_queued();
    g_async_queue_timeout_pop(alarm_bell, POLL_MICROSECONDS);
    return !g_atomic_int_get(&ending) &&
           seconds_queued() - before > 0.25 * POLL_MICROSECONDS / G_USEC_PER_SEC;
}

// The team ends with the thread that made it.
static void *hold_idle_team(void *size)
{
#pragma omp parallel num_threads(GPOINTER_TO_INT(size))
#pragma omp master
    for (int calm = 0; calm < CALM_POLLS && !g_atomic_int_get(&ending);)
        calm = poll_crowded() ? 0 : calm + 1;
    return NULL;
}

static void *watch(void *team_size)
{
    while (!g_atomic_int_get(&ending))
        if (poll_crowded())
            g_thread_join(g_thread_new("idle team", hold_idle_team, team_size));
    return NULL;
}

// LLVM's OpenMP aborts if a team is still there when the process ends.
static void stop_watching(void)
{
    g_atomic_int_set(&ending, 1);
    g_async_queue_push(alarm_bell, &ending);
    g_thread_join(watcher);
}

void crowding_allow(void)
{
    allowed = 1;
}

void crowding_watch(void)
{
    static int started;
    const int threads = omp_get_max_threads(), spare_cores = omp_get_num_procs() - threads;
    if (!allowed || threads == 1 || spare_cores < 0 ||
        !g_atomic_int_compare_and_exchange(&started, 0, 1))
        return;
    // libgomp ends the process if it cannot start the idle team.
    if (threads_affordable() < threads + spare_cores + 3)
        return;
    // Signals are for the threads that do the work.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    alarm_bell = g_async_queue_new();
    watcher = g_thread_new("crowding", watch, GINT_TO_POINTER(spare_cores + 2));
    atexit(stop_watching);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
