#include "db/splits.h"

#include "db/sql.h"

#include <string.h>

static const char *const method_names[] = {"ratio", "counts", "from", NULL};
static const char *const reason_names[] = {"",       "bridge", "spare", "unlisted",
                                           "picked", "cut",    NULL};

Split *split_new(const Dataset *dataset)
{
    Split *split = g_new(Split, 1);
    *split = (Split){dataset, .settings.group_by = g_strdup(""),
                     .placements = g_new(Placement, dataset->photo_count + 1)};
    for (int i = 0; i < dataset->photo_count; i++)
        split->placements[i] = (Placement){PART_NONE, .train_only = dataset->photos[i].train_only};
    return split;
}

void split_free(Split *split)
{
    if (!split)
        return;
    g_free(split->settings.group_by);
    g_free(split->placements);
    g_free(split);
}

// NULL for a photo that is newer than the snapshot.
static Placement *placement_with_id(const Split *split, int64_t photo_id)
{
    const Photo *photo = dataset_photo(split->dataset, photo_id);
    return photo ? &split->placements[photo - split->dataset->photos] : NULL;
}

static void load_placements(Db *db, const Split *split)
{
    for (Row *row = db_query(
             db, "SELECT photo_id, part, fold, group_id FROM placements WHERE split_id = ?",
             sql_int(split->id));
         db_next(db, row);) {
        Placement *placement = placement_with_id(split, row_int(row, 0));
        if (!placement)
            continue;
        placement->part = row_choice(row, 1, PART_NAMES);
        placement->fold = (int)row_int(row, 2);
        placement->group = row_int(row, 3);
    }
    for (Row *row = db_query(db, "SELECT photo_id, reason FROM left_out WHERE split_id = ?",
                             sql_int(split->id));
         db_next(db, row);) {
        Placement *placement = placement_with_id(split, row_int(row, 0));
        if (placement)
            placement->left_out = row_choice(row, 1, reason_names);
    }
}

Split *split_load(const Dataset *dataset, int64_t id, Error *error)
{
    Db *db = dataset->db;
    g_autoptr(Split) split = split_new(dataset);
    db_begin_reading(db);
    split->id = id ? id : db_run(db, "SELECT max(id) FROM splits");
    for (Row *row = db_query(db,
                             "SELECT method, train, val, test, group_by, folds, seed FROM splits"
                             " WHERE id = ?",
                             sql_int(split->id));
         db_next(db, row);) {
        g_free(split->settings.group_by);
        split->settings = (SplitSettings){
            .method = row_choice(row, 0, method_names),
            .sizes = {row_real(row, 1), row_real(row, 2), row_real(row, 3)},
            .group_by = g_strdup(row_text(row, 4)),
            .folds = (int)row_int(row, 5),
            .seed = row_int(row, 6),
        };
    }
    load_placements(db, split);
    return db_commit(db, error) ? g_steal_pointer(&split) : NULL;
}

bool split_use_fold(Split *split, int fold)
{
    bool exists = false;
    for (int i = 0; i < split->dataset->photo_count; i++) {
        Placement *placement = &split->placements[i];
        exists |= placement->fold == fold;
        if (placement->fold == fold)
            placement->part = placement->train_only ? PART_NONE : PART_VAL;
        else if (placement->fold)
            placement->part = PART_TRAIN;
    }
    return exists;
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

void db_place_photo(const Split *split, const Photo *photo)
{
    const Placement *placement = placement_of(split, photo);
    db_run(split->dataset->db, "INSERT INTO placements VALUES (?, ?, ?, ?, ?)", sql_int(split->id),
           sql_int(photo->id), sql_text(PART_NAMES[placement->part]), sql_id(placement->fold),
           sql_int(placement->group));
}

void db_leave_out_photo(const Split *split, const Photo *photo)
{
    db_run(split->dataset->db, "INSERT OR IGNORE INTO left_out VALUES (?, ?, ?)",
           sql_int(split->id), sql_int(photo->id),
           sql_text(reason_names[placement_of(split, photo)->left_out]));
}
