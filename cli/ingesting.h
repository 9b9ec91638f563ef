// The ingest step as the user sees it, for cit-ingest and cit-run.
#pragma once

#include "cli/command.h"
#include "ingest/ingest.h"

// Opens or makes the dataset, ingests and prints the summary, which as JSON goes to stdout. Returns
// the exit status.
int ingest_and_report(const IngestRequest *request, CommonOptions common, FILE *summary);

// "957 photos: 950 labelled, 7 broken", from the number in each PhotoState. The caller frees it.
char *describe_states(const int *counts);

// Prints one line that holds file names, with a question mark for each control character.
void print_line(FILE *to, const char *format, ...) G_GNUC_PRINTF(2, 3);
