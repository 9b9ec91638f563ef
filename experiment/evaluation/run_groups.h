// From the names that a user asks to compare, to run groups and their runs.
#pragma once

#include "reports/comparison.h"

typedef struct {
    GArray *run_groups; // of RunGroup
    GPtrArray *runs;    // their names, run group after run group
} RunSelection;

RunSelection run_selection_new(void);
void run_selection_clear(RunSelection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunSelection, run_selection_clear)

// Each of the NULL-terminated `words` is a run; a study, which gives a run group for each of its
// arms; runs joined by plus signs, which are one run group; or several of those joined by commas.
// A lone run is set against the current one.
bool run_selection_add_named(RunSelection *selection, Db *db, const char *const *words,
                             Error *error);

// A run group for each arm of a study's runs. Unless the study is `alone`, they bear its name too.
bool run_selection_add_study(RunSelection *selection, const GPtrArray *runs, bool alone,
                             Error *error);
