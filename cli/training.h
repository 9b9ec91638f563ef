// What cit-train and cit-run share: the options of a training run, and running it under Ctrl-C.
#pragma once

#include "cli/command.h"
#include "pipeline/training.h"

enum { EXIT_INTERRUPTED = 130 }; // as a shell reports Ctrl-C

// A command's `.children`. On ARGP_KEY_INIT its parser sets `state->child_inputs[0]` to a zeroed
// TrainRequest. These options' keys are from 800.
extern const struct argp_child TRAINING_OPTIONS[];

// Runs it, saving on Ctrl-C or SIGTERM and saying how to resume. Returns the exit status, having
// printed any error.
int train_until_stopped(Training *training, const CommonOptions *common, TrainingOutcome *outcome);
