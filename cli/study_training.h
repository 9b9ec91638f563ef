// Where cit-study trains its runs: in this process, in workers on this machine, or through Slurm.
#pragma once

#include "cli/command.h"
#include "experiment/cluster/submit.h"

typedef struct {
    const char *device; // one, or a list
    int jobs;           // runs at once; 0 is one for each device, or as many as Slurm allows
    bool slurm, wait;
    char **sbatch; // the user's own options, or NULL
} StudyPlace;

// An argp child, whose input is a StudyPlace in which only `sbatch` may be set. Its keys are from
// 800.
extern const struct argp STUDY_PLACE_PARSER;

// Trains or submits what has not finished, and leaves in `state` how the study then stands. Returns
// the exit status, having printed any error. With success, runs may still be in Slurm's queue.
int study_train(const Dataset *dataset, const char *study, const StudyPlace *place,
                StudyState *state);
