// People's tables and lists, and other detectors' results.
#include "formats/coco_results.h"
#include "formats/csv.h"
#include "fuzz/fuzz.h"

#include <math.h>

static void check_cell(const char *text)
{
    double value = 0;
    bool percent = false;
    g_assert(g_utf8_validate(text, -1, NULL));
    g_assert(!csv_number(text, &value, &percent) || isfinite(value));
}

void fuzz_csv(GBytes *input)
{
    static const char *const known[] = {"photo", "file", NULL};
    const char *path = fuzz_file(input);
    Error error = {0};
    g_autoptr(Csv) csv = csv_read(path, known, &error);
    if (fuzz_succeeded(csv, &error)) {
        g_assert(csv_column(csv, known) >= 0);
        for (int row = 0; row < csv->rows; row++)
            for (int column = -1; column < csv->columns; column++)
                check_cell(csv_cell(csv, row, column));
    }
    g_autoptr(GPtrArray) lines = list_read(path, &error);
    for (guint i = 0; lines && i < lines->len; i++) {
        g_autofree char *cell = list_first_cell(lines->pdata[i]);
        check_cell(cell);
    }
}

static void check_result(const CocoResult *result, void *context)
{
    const CocoNames *names = context;
    g_assert((guint)result->image < names->images->len);
    g_assert((guint)result->category < names->categories->len);
    g_assert(isfinite(result->score) && isfinite(box_area(result->box)));
    g_assert(box_width(result->box) >= 0 && box_height(result->box) >= 0);
}

// One COCO file serves as both the names and the results.
void fuzz_results(GBytes *input)
{
    const char *path = fuzz_file(input);
    Error error = {0};
    g_autoptr(CocoNames) names = coco_names_read(path, &error);
    if (fuzz_succeeded(names, &error))
        fuzz_succeeded(coco_results_read(path, names, check_result, names, &error), &error);
}
