// The model that a command which detects is to use.
#pragma once

#include "base/progress.h"
#include "db/runs.h"
#include "model/model.h"

// What the user asked for. Zeroed, it is the current run at its own threshold.
typedef struct {
    const char *weights, *run; // a file, or a run's name; at most one
    bool has_threshold;
    double threshold;
} ModelChoice;

typedef struct {
    Model *model;
    char *name; // its file, or STARTER_NAME
    bool is_starter;
    double threshold; // the one asked for, else the model's own
} ChosenModel;

// Refuses a --weights that is no safetensors file, and says where a run's are.
bool weights_check(const char *path, Error *error);

// Runs are those of the dataset at `db_path`. Where nothing is asked for and there is no current
// run it takes the starter model, and notes that.
bool model_choose(const char *db_path, const ModelChoice *choice, ChosenModel *chosen,
                  Progress *progress, Error *error);

// The stored run that is chosen or, for a weights file, one that stands for it and has an id of 0.
// The caller frees it, and it borrows the file's name.
Run *model_choose_run(Db *db, const ModelChoice *choice, Error *error);

void chosen_model_clear(ChosenModel *chosen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChosenModel, chosen_model_clear)
