// Notes of one kind, of which only the first few are worth reading.
#pragma once

#include "base/progress.h"

typedef struct {
    Progress *progress;
    int count;
} LimitedNotes;

void limited_note(LimitedNotes *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Says how many were held back, if any were.
void limited_notes_end(const LimitedNotes *notes);
