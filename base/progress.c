#include "base/progress.h"

static GMutex one_at_a_time;

bool progress_is_cancelled(const Progress *progress)
{
    return progress && __atomic_load_n(&progress->cancelled, __ATOMIC_RELAXED);
}

bool progress_go_on(const Progress *progress, Error *error)
{
    return !progress_is_cancelled(progress) ||
           fail_as(error, ERROR_CANCELLED, "the job was cancelled");
}

void progress_advance(Progress *progress, const char *task, double fraction, const char *detail)
{
    if (!progress)
        return;
    g_mutex_lock(&one_at_a_time);
    progress->advance(progress, task, fraction, detail);
    g_mutex_unlock(&one_at_a_time);
}

void progress_note(Progress *progress, const char *format, ...)
{
    if (!progress)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_mutex_lock(&one_at_a_time);
    progress->note(progress, line);
    g_mutex_unlock(&one_at_a_time);
}

double seconds_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}
