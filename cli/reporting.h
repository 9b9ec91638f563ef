// What the commands that report share: the forms that results can take, and producing them.
#pragma once

#include "cli/command.h"
#include "pipeline/scoring/evaluate.h"
#include "pipeline/scoring/lineup.h"

typedef struct {
    bool json, csv, latex; // on stdout; none is the terminal's tables
    const char *html;      // a file, or NULL
    const char *figures;   // a folder, or NULL
} Forms;

// An argp child, whose input is a zeroed Forms. Its keys are from 900, and --json is not among
// them.
extern const struct argp FORM_PARSER;

// Catches a slip before any long work.
bool forms_check(const Forms *forms, Error *error);

// Evaluates the run and gives its report in those forms; with `errors`, why it fails as well.
bool report_run(Db *db, Dataset *dataset, const EvalRequest *request, ReportOptions options,
                bool errors, const Forms *forms, Error *error);

// The same for runs side by side.
bool compare_runs(Db *db, Dataset *dataset, const Lineup *lineup, const char *title,
                  const EvalRequest *request, ReportOptions options, const Forms *forms,
                  Error *error);
