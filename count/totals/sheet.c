#include "count/totals/sheet.h"

#include <math.h>

#define TITLES(word) word, word "id", word "no", word "nr", word "num", word "number", word "name"
#define FILE_TITLES "file", "filename", "path", "video", "videofile", "folder", "input"

enum { MOST_THINGS = 1000000000 };

bool sheet_read(Sheet *sheet, const char *path, Error *error)
{
    static const char *const known[] = {TITLES("tree"), TITLES("row"), TITLES("plant"),
                                        TITLES("vine"), FILE_TITLES,   NULL};
    const Csv *csv = sheet->csv = csv_read(path, known, error);
    if (!csv)
        return false;
    sheet->file = csv_column(csv, (const char *[]){FILE_TITLES, NULL});
    sheet->names[LEVEL_BLOCK] = csv_column(csv, (const char *[]){TITLES("block"), NULL});
    sheet->names[LEVEL_ROW] = csv_column(csv, (const char *[]){TITLES("row"), NULL});
    sheet->names[LEVEL_TREE] =
        csv_column(csv, (const char *[]){TITLES("tree"), TITLES("plant"), TITLES("vine"), NULL});
    return true;
}

void sheet_clear(Sheet *sheet)
{
    g_clear_pointer(&sheet->csv, csv_close);
}

const char *sheet_cell(const Sheet *sheet, int row, int column)
{
    const char *cell = csv_cell(sheet->csv, row, column);
    return *cell ? cell : NULL;
}

static bool fits(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

bool sheet_count(const Sheet *sheet, int row, int column, double *count, Error *error)
{
    const char *cell = csv_cell(sheet->csv, row, column);
    guint64 whole = 0;
    *count =
        g_ascii_string_to_unsigned(cell, 10, 0, MOST_THINGS, &whole, NULL) ? (double)whole : NAN;
    if (!isnan(*count) || !*cell || fits("^(\\p{Pd}+|#?n/?a)$", cell))
        return true;
    if (fits("^[1-9]\\d{0,2}[.,]\\d{3}$", cell))
        return fail(error,
                    "the mark in '%s' may part thousands or decimals; save the column with no "
                    "thousands separator and at most two decimals",
                    cell);
    g_autoptr(GRegex) grouping = g_regex_new("(?<=\\d)[\\p{Zs}'’](?=\\d{3}\\b)", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(grouping, cell, -1, 0, "", 0, NULL);
    bool percent = false;
    return (csv_number(plain, count, &percent) && !percent && *count >= 0 &&
            *count <= MOST_THINGS) ||
           fail(error, "'%s' under '%s' is not a count; type a plain number, or leave it empty",
                cell, sheet->csv->titles[column]);
}

bool sheet_blame(const Sheet *sheet, const char *path, int row, Error *error)
{
    g_autofree char *where = g_strdup_printf("%s, line %d", path, csv_row_number(sheet->csv, row));
    error_prefix(error, where);
    return false;
}
