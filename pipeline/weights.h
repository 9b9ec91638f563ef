// The model that a command which detects is to use.
#pragma once

#include "base/progress.h"
#include "model/model.h"

typedef struct {
    Model *model;
    char *name; // its file, or STARTER_NAME
    bool is_starter;
} ChosenModel;

// Takes the file `weights`, or the weights of the run of that name; both may be NULL. With neither
// it takes the current run of the dataset at `db_path`, and with no such run the starter model,
// which it notes.
bool model_choose(const char *db_path, const char *weights, const char *run, ChosenModel *chosen,
                  Progress *progress, Error *error);

void chosen_model_clear(ChosenModel *chosen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChosenModel, chosen_model_clear)
