// Tables and lists as spreadsheets and Notepad save them: in UTF-8 or UTF-16, with any line ends.
#pragma once

#include "base/error.h"

enum { MAX_TABLE_BYTES = 256 << 20 };

typedef struct {
    int columns, rows;
    const char **titles; // by column; "" for one without
    struct CsvStore *store;
} Csv;

// Cells may be parted by commas, semicolons, tabs or bars. The header is the fullest early row with
// a title among `known`, a NULL-terminated list of csv_key()s; what lies above it is passed over,
// and so are empty rows and repeats of the header.
Csv *csv_read(const char *path, const char *const *known, Error *error);

// The same from a file's bytes, with errors that do not name it.
Csv *csv_parse_table(GBytes *file, const char *const *known, Error *error);

// For a look at a file's first bytes, in any encoding: what of them is UTF-8. The caller frees it.
char *csv_start_as_text(GBytes *start);

// The header of such a text, without rows; NULL if it has none.
Csv *csv_parse_header(const char *text, const char *const *known);

void csv_close(Csv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Csv, csv_close)

// Without outer white space; "" where the row is short or `column` is -1. The Csv owns it.
const char *csv_cell(const Csv *csv, int row, int column);

// The row's number as a spreadsheet shows it.
int csv_row_number(const Csv *csv, int row);

// The column titled by the earliest of `keys` that titles any, or -1.
int csv_column(const Csv *csv, const char *const *keys);

// The text's letters and digits in lower case, so that "X min" is "xmin". The caller frees it.
char *csv_key(const char *text);

// Reads a number with a decimal point or comma. A percent sign after it sets `*percent`.
bool csv_number(const char *text, double *value, bool *percent);

// A list's lines, without outer white space, empty lines and # comments. The caller unrefs them.
GPtrArray *list_read(const char *path, Error *error);

// The first cell of a line that a spreadsheet has quoted or padded. The caller frees it.
char *list_first_cell(const char *line);
