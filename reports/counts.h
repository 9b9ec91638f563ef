// A table of how many fruit of each class were detected in each photo.
#pragma once

#include "model/sample.h"

#include <glib.h>
#include <stdio.h>

typedef struct Counts Counts;

Counts *counts_new(const char *const *classes); // NULL-terminated
void counts_free(Counts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counts, counts_free)

void counts_add(Counts *counts, const char *photo, Detections found);

// Ends the table with its totals, and prints it.
void counts_print(Counts *counts, FILE *to);
