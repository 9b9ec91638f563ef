#include "base/note_limit.h"

enum { SHOWN = 10 };

void limited_note(LimitedNotes *notes, const char *format, ...)
{
    if (notes->count++ >= SHOWN)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    progress_note(notes->progress, "%s", line);
}

void limited_notes_end(const LimitedNotes *notes)
{
    if (notes->count > SHOWN)
        progress_note(notes->progress, "... and %d more like these", notes->count - SHOWN);
}
