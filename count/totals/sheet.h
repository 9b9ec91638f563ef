// A spreadsheet whose rows name inputs, blocks, rows or trees, as tags and hand counts do.
#pragma once

#include "count/totals/place.h"
#include "formats/csv.h"

typedef struct {
    Csv *csv;
    int file, names[LEVELS]; // columns, or -1
} Sheet;

bool sheet_read(Sheet *sheet, const char *path, Error *error);
void sheet_clear(Sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

// NULL where the cell is empty.
const char *sheet_cell(const Sheet *sheet, int row, int column);

// A number of things. It is NaN where the cell is empty, or holds a dash or NA.
bool sheet_count(const Sheet *sheet, int row, int column, double *count, Error *error);

// Puts the file and the row's number before the error's message, and returns false.
bool sheet_blame(const Sheet *sheet, const char *path, int row, Error *error);
