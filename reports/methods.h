// A paper's methods, from what each run has recorded. What it has not recorded is left unsaid.
#pragma once

#include "reports/model_table.h"
#include "reports/report.h"

// A paragraph on each model, and one on the scoring. `report` is of the first run.
void methods_add_to(Document *document, const NamedRepeats *models, int count,
                    const Report *report);
