// What each model costs: its parameters, FLOPs, file and speed.
#pragma once

#include "reports/confounds.h"
#include "reports/document.h"

typedef struct {
    const char *name;
    Repeats repeats;
} NamedRepeats;

// A row for each. A lone one also shows its network and start.
void add_model_table(Document *document, const NamedRepeats *models, int count);
