#include "db/splits.h"

#include "db/sql.h"

#include <string.h>

static const char *const method_names[] = {"ratio", "counts", "from", NULL};
static const char *const reason_names[] = {"",       "bridge", "spare", "unlisted",
                                           "picked", "cut",    NULL};

void split_settings_clear(SplitSettings *settings)
{
    g_clear_pointer(&settings->group_by, g_free);
}

bool db_load_split(Db *db, const Dataset *dataset, SplitSettings *settings, LeftOut *left_out,
                   Error *error)
{
    for (Row *row = db_query(db,
                             "SELECT method, train, val, test, group_by, folds, seed FROM splits"
                             " WHERE id = ?",
                             sql_int(dataset->split));
         db_next(db, row);)
        *settings = (SplitSettings){
            .method = row_choice(row, 0, method_names),
            .sizes = {row_real(row, 1), row_real(row, 2), row_real(row, 3)},
            .group_by = g_strdup(row_text(row, 4)),
            .folds = (int)row_int(row, 5),
            .seed = row_int(row, 6),
        };
    for (Row *row = db_query(db, "SELECT photo_id, reason FROM left_out WHERE split_id = ?",
                             sql_int(dataset->split));
         db_next(db, row);) {
        const Photo *photo = dataset_photo(dataset, row_int(row, 0));
        if (photo)
            left_out[photo - dataset->photos] = row_choice(row, 1, reason_names);
    }
    return db_ok(db, error);
}

static bool load_leaders(Db *db, Row *row, int *leaders, int count)
{
    bool found = false;
    while (db_next(db, row)) {
        const void *bytes = sqlite3_column_blob(row, 0);
        found = bytes && (size_t)sqlite3_column_bytes(row, 0) == count * sizeof *leaders;
        if (found)
            memcpy(leaders, bytes, count * sizeof *leaders);
    }
    for (int i = 0; found && i < count; i++)
        found = leaders[i] >= 0 && leaders[i] <= i;
    return found;
}

bool db_load_near_copies(Db *db, uint64_t stamp, int *leaders, int count)
{
    Row *row = db_query(db, "SELECT near_copies FROM overlaps WHERE stamp = ?", sql_int(stamp));
    return load_leaders(db, row, leaders, count);
}

bool db_load_overlaps(Db *db, uint64_t stamp, int *leaders, int count)
{
    Row *row = db_query(db, "SELECT leaders FROM overlaps WHERE stamp = ?", sql_int(stamp));
    return load_leaders(db, row, leaders, count);
}

void db_set_overlaps(Db *db, uint64_t stamp, const int *leaders, const int *near, int count)
{
    db_run(db, "DELETE FROM overlaps");
    db_run(db, "INSERT INTO overlaps VALUES (?, ?, ?)", sql_int(stamp),
           sql_blob(leaders, count * sizeof *leaders), sql_blob(near, count * sizeof *near));
}

bool db_split_is_newer(Db *db, int64_t split, int placed_photos)
{
    return db_run(db, "SELECT max(id) FROM splits") > split ||
           db_run(db, "SELECT count(*) FROM placements WHERE split_id = ?", sql_int(split)) >
               placed_photos;
}

int64_t db_add_split(Db *db, const SplitSettings *settings)
{
    return db_insert(db,
                     "INSERT INTO splits (method, train, val, test, group_by, folds, seed)"
                     " VALUES (?, ?, ?, ?, ?, ?, ?)",
                     sql_text(method_names[settings->method]),
                     sql_real(settings->sizes[PART_TRAIN]), sql_real(settings->sizes[PART_VAL]),
                     sql_real(settings->sizes[PART_TEST]), sql_text(settings->group_by),
                     sql_int(settings->folds), sql_int(settings->seed));
}

void db_place_photo(Db *db, int64_t split, const Photo *photo)
{
    db_run(db, "INSERT INTO placements VALUES (?, ?, ?, ?, ?)", sql_int(split), sql_int(photo->id),
           sql_text(PART_NAMES[photo->part]), sql_id(photo->fold), sql_int(photo->group));
}

void db_leave_out_photo(Db *db, int64_t split, const Photo *photo, LeftOut reason)
{
    db_run(db, "INSERT OR IGNORE INTO left_out VALUES (?, ?, ?)", sql_int(split),
           sql_int(photo->id), sql_text(reason_names[reason]));
}
