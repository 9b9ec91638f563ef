// Keeps a run's messages in its folder, each with its time, and passes them on.
#pragma once

#include "base/progress.h"

typedef struct {
    Progress progress; // give this to the work
    Progress *shown;   // borrowed; may be NULL
    char *path;
    double trained; // the fraction of the training that is done
} RunLog;

// Its first line names this cit and this machine. A log that cannot be written stops nothing.
RunLog run_log_open(const char *folder, Progress *shown);
void run_log_clear(RunLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunLog, run_log_clear)

// A line for the file alone.
void run_log_write(const RunLog *log, const char *line);
