// What the commands that report share: the forms that results can take, and producing them.
#pragma once

#include "cli/command.h"
#include "experiment/evaluation/evaluate.h"
#include "experiment/evaluation/run_groups.h"

typedef struct {
    bool json, csv, latex; // on stdout; none is the terminal's tables
    bool methods;          // in place of the tables, as plain text or LaTeX
    bool speed;            // the runs are timed first
    const char *html;      // a file, or NULL
    const char *figures;   // a folder, or NULL
} Forms;

// An argp child, whose input is a zeroed Forms. Its keys are from 900, and --json is not among
// them.
extern const struct argp FORM_PARSER;

// Both catch a slip before any long work. The first takes --json from the common options.
bool forms_settle(Forms *forms, const CommonOptions *common, Error *error);
bool forms_check_against(const Forms *forms, Db *db, Error *error);

static inline bool forms_illustrated(const Forms *forms)
{
    return forms->html || forms->figures;
}

// Evaluates the run and gives its report in those forms; with `errors`, why it fails as well.
bool report_run(Db *db, const Dataset *dataset, const EvalRequest *request, ReportOptions options,
                bool errors, const Forms *forms, Error *error);

// The same for runs side by side.
bool compare_runs(Db *db, const Dataset *dataset, const RunSelection *selection, const char *title,
                  const EvalRequest *request, ReportOptions options, const Forms *forms,
                  Error *error);
