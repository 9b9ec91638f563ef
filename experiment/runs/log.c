#include "experiment/runs/log.h"

#include "base/paths.h"
#include "base/version.h"
#include "experiment/runs/folder.h"
#include "model/train/train.h"

#include <stdio.h>
#include <time.h>

void run_log_write(const RunLog *log, const char *line)
{
    char stamp[32];
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    FILE *file = fopen(log->path, "ae");
    if (!file)
        return;
    fprintf(file, "%s  %s\n", stamp, line);
    fclose(file);
}

// These run inside progress_note() and progress_advance(), which must not be entered twice.
static void note(Progress *self, const char *line)
{
    const RunLog *log = (RunLog *)self;
    run_log_write(log, line);
    if (log->shown)
        log->shown->note(log->shown, line);
}

static void advance(Progress *self, const char *task, double fraction, const char *detail)
{
    RunLog *log = (RunLog *)self;
    if (detail && g_str_equal(task, TRAIN_TASK))
        log->trained = fraction;
    if (log->shown)
        log->shown->advance(log->shown, task, fraction, detail);
}

RunLog run_log_open(const char *folder, Progress *shown)
{
    const RunLog log = {{advance, note, 0}, shown, path_join(folder, RUN_LOG_FILE), 0};
    g_autofree char *line = g_strconcat("cit " CIT_VERSION " on ", g_get_host_name(), NULL);
    run_log_write(&log, line);
    return log;
}

void run_log_clear(RunLog *log)
{
    g_clear_pointer(&log->path, g_free);
}
