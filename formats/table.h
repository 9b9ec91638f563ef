// A table of text, aligned for a terminal or written as CSV, LaTeX or HTML. Cells are added left to
// right, and a row ends when it has one for each column.
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct Table Table;

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } Alignment; // text goes left and numbers right

Table *table_new(void);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

// Every column comes before the first cell.
void table_column(Table *table, const char *title, Alignment alignment);
// Several, whose titles are joined by commas.
void table_columns(Table *table, const char *titles, Alignment alignment);

// Copies `text`, which may be any bytes. NULL is a missing value.
void table_text(Table *table, const char *text);
void table_format(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
// NaN is a missing value.
void table_number(Table *table, double value, int decimals);

// An empty line or a rule before the next row, except in CSV.
void table_gap(Table *table);

// Shortens the first column, by cutting the middle of its cells, until lines fit `width`.
void table_limit_width(Table *table, int width);
// Before that, a terminal gets the columns closer together, and then does without the last `count`
// and says so.
void table_spare_columns(Table *table, int count);

// Missing values show as a dash, and control characters as a question mark.
void table_print(const Table *table, FILE *to);

// Missing values are empty. Text that a spreadsheet would run as a formula gets an apostrophe.
void table_print_csv(const Table *table, FILE *to);

// A tabular that needs booktabs, and a table element.
void table_write_latex(const Table *table, GString *to);
void table_write_html(const Table *table, GString *to);
