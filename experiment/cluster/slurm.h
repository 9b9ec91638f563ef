// Slurm's own programs: sbatch, squeue and scontrol. A job is named ARRAY_TASK, with ;CLUSTER after
// it where sbatch was told to use another cluster.
#pragma once

#include "base/error.h"

bool slurm_is_here(void);

// Fails where Slurm is missing, or one of the user's options for sbatch would break the study.
bool slurm_check(char **options, Error *error);

typedef struct {
    const char *name;
    const char *home;          // where the commands run
    const char *folder;        // receives the script, and what Slurm itself prints
    const GPtrArray *commands; // the words of each task's, as char **
    int at_once;               // 0 is as many as Slurm allows
    char **options;            // the user's, which win over cit's
} SlurmArray;

// The job of each command. The caller frees them.
char **slurm_submit(const SlurmArray *array, Error *error);

typedef struct {
    bool live;         // it is waiting or running
    const char *words; // such as "pending (Resources)" or "timeout"; interned; NULL if forgotten
} SlurmState;

// Fills `states` with one for each of the `count` jobs, of which any may be NULL.
bool slurm_states(const char *const *jobs, int count, SlurmState *states, Error *error);

// Outside a job it does nothing.
bool slurm_requeue_this_job(Error *error);
