// Users' text, measured for a terminal and kept as text in LaTeX and HTML. It is valid UTF-8 except
// where said.
#pragma once

#include <glib.h>
#include <stdbool.h>

// In a terminal's columns.
int text_width(const char *text);

// Appends at most `room` columns of the text, cutting its middle, and returns how many it took.
// Control characters become question marks.
int text_append_fitted(GString *line, const char *text, int room);

// The same from any bytes, as a string that the caller frees.
char *text_printable(const char *text, int room);

// In `numeric` text a hyphen is a minus sign, or between two numbers a range.
void text_append_latex(GString *to, const char *text, bool numeric);

// The format is markup, and every argument is escaped.
void text_append_markup(GString *to, const char *format, ...) G_GNUC_PRINTF(2, 3);
