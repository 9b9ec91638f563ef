// What the commands that train share: the options of a training run, and running it under Ctrl-C.
#pragma once

#include "cli/command.h"
#include "experiment/runs/training.h"

enum { EXIT_INTERRUPTED = 130 }; // as a shell reports Ctrl-C

// An argp child, whose input is a zeroed TrainRequest. Its keys are from 800.
const struct argp *training_parser(void);

// Runs it, saving on Ctrl-C or SIGTERM and saying how to resume; the command has called stop_watch.
// Returns the exit status, having printed any error.
int train_until_stopped(Training *training, const CommonOptions *common, TrainingOutcome *outcome);
