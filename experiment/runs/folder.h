// A run's folder: the files that cit keeps there, and the lock that gives it one trainer.
#pragma once

#include "base/error.h"

#define RUN_SETTINGS_FILE "settings.yaml"
#define RUN_CURVES_FILE "curves.csv"
#define RUN_LOG_FILE "log.txt"
#define RUN_RECORD_FILE "record.json"
#define RUN_JOB_FILE "job.json"
#define RUN_REPORT_FILE "report.html"
#define RUN_LOCK_FILE ".lock"
// A study that goes to Slurm has a folder too, with this and a slurm-JOB.out for each job.
#define STUDY_SCRIPT_FILE "job.sh"
#define STUDY_SCRIPT_START "#!/bin/sh\n# Written by cit-study.\n"

// A file descriptor, or -1. The system lets go of it however the process ends.
typedef int RunLock;
void run_unlock(RunLock lock);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(RunLock, run_unlock, -1)

// Makes the folder if it is missing. ERROR_BUSY if another process has it.
RunLock run_lock(const char *folder, Error *error);

// Whether some process holds the lock.
bool run_is_locked(const char *folder);

bool run_folder_has(const char *folder, const char *name);
void run_folder_delete(const char *folder, const char *name);

// Each deletes cit's own files, and the folder if it is then empty. Returns whether it is gone.
bool run_folder_remove(const char *folder);
bool study_folder_remove(const char *folder);

// Refuses a script there that cit did not write.
bool study_folder_check(const char *folder, Error *error);
