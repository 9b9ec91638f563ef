// From the names that a user asks to compare, to contenders and their runs.
#pragma once

#include "reports/comparison.h"

typedef struct {
    GArray *contenders; // of Contender
    GPtrArray *runs;    // their names, contender after contender
} Lineup;

Lineup lineup_new(void);
void lineup_clear(Lineup *lineup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lineup, lineup_clear)

// Each of the NULL-terminated `words` is a run; a study, which gives a contender for each of its
// arms; runs joined by plus signs, which are one contender; or several of those joined by commas.
// A lone run is set against the current one.
bool lineup_add_named(Lineup *lineup, Db *db, const char *const *words, Error *error);

// A contender for each arm of a study's runs. Unless the study is `alone`, they bear its name too.
bool lineup_add_study(Lineup *lineup, const GPtrArray *runs, bool alone, Error *error);
