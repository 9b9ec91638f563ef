// People's tables and lists: as text, and as tags or a split for a few rendered photos.
#include "dataset/load.h"
#include "formats/csv.h"
#include "fuzz/fuzz.h"
#include "occlusion/given.h"
#include "split/given.h"

#include <math.h>
#include <unistd.h>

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

enum { SCENES = 3 };
static Db *db;

void start_dataset(void)
{
    db = fuzz_scenes(SCENES);
    g_assert(link("photos/hidden-shares.csv", "corpus/shares") == 0);
}

void fuzz_tags(GBytes *input)
{
    Error error = {0};
    g_autoptr(Dataset) dataset = dataset_load(db, LOAD_LABELS, NULL, &error);
    g_assert(dataset && db_begin(db, &error) && db_begin(db, &error));
    const char *path = fuzz_file(input);
    fuzz_succeeded(given_read_table(db, dataset, path, &(TagChanges){0}, NULL, &error), &error);
    g_assert(db_commit(db, &error)); // of the inner level: no value failed the schema's checks
    db_rollback(db);
}

static void check_split(const Dataset *dataset, const char *from)
{
    Error error = {0};
    Part parts[SCENES];
    int skipped = 0;
    if (fuzz_succeeded(split_given_read(db, dataset, from, parts, &skipped, NULL, &error), &error))
        for (int i = 0; i < SCENES; i++)
            g_assert(parts[i] == PART_NONE || (unsigned)parts[i] < PART_COUNT);
}

// As one table, and as a list in a folder.
void fuzz_split(GBytes *input)
{
    g_autoptr(Dataset) dataset = dataset_load(db, LOAD_PHOTOS, NULL, &(Error){0});
    fuzz_write("lists", "val.txt", input);
    check_split(dataset, "lists/val.txt");
    check_split(dataset, "lists");
}
