#include "cli/stop.h"

#include "cli/command.h"

#include <pthread.h>

// `timeout` sends its one signal twice: to the command, and to its group.
#define ECHO_SECONDS 0.2

static sigset_t stops;
static int deferring;
static volatile sig_atomic_t requested; // by this signal

static void let_through(int signal_number)
{
    raise(signal_number);
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
}

static void *watch(void *unused)
{
    double requested_at = 0;
    for (int signal_number; sigwait(&stops, &signal_number) == 0;) {
        if (signal_number == requested && seconds_now() - requested_at < ECHO_SECONDS)
            continue;
        if (requested || !g_atomic_int_get(&deferring)) {
            let_through(signal_number);
            continue;
        }
        requested_at = seconds_now();
        signal(SIGPIPE, SIG_IGN); // Ctrl-C has also ended any `tee` that reads the messages
        progress_note(terminal_progress(), "Saving the run. Ctrl-C again ends it at once.");
        requested = signal_number;
    }
    return unused;
}

static void *watch_once(void *unused)
{
    int signal_number = 0;
    sigwait(&stops, &signal_number);
    requested = signal_number;
    return unused;
}

static void start_watching(GThreadFunc watcher)
{
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    g_thread_unref(g_thread_new("stop", watcher, NULL));
}

void stop_watch(void)
{
    sigemptyset(&stops);
    start_watching(watch);
}

const volatile sig_atomic_t *stop_watch_as_worker(int another)
{
    sigemptyset(&stops);
    sigaddset(&stops, another);
    start_watching(watch_once);
    return &requested;
}

const volatile sig_atomic_t *stop_defer(void)
{
    g_atomic_int_set(&deferring, true);
    return &requested;
}

void stop_allow(void)
{
    g_atomic_int_set(&deferring, false);
}
