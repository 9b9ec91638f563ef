#include "db/review.h"

#include "db/revisions.h"
#include "db/sql.h"

void review_photo_free(ReviewPhoto *photo)
{
    char *texts[] = {photo->record.path,
                     photo->record.photo_fault,
                     photo->record.label_fault,
                     photo->record.label_path,
                     photo->reason,
                     photo->model};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_array_unref(photo->fruit);
    g_ptr_array_unref(photo->tags);
    g_free(photo);
}

static void load_photo(Db *db, int64_t id, ReviewPhoto *photo)
{
    for (Row *row = db_query(
             db,
             "SELECT p.path, missing, p.picture_hash, photo_fault, label_fault,"
             " label_path, revision_id, file_stamp, width, height, orientation,"
             " state, reason, model, verified OR source = 'accept', as_stored,"
             " original_hash, revision_id NOT NULL AND (SELECT model IS NULL AND NOT in_progress"
             " FROM revisions WHERE photo_id = p.id AND NOT verified"
             " AND source != 'accept' ORDER BY id DESC)"
             " FROM photos p JOIN photo_states s ON s.photo_id = p.id"
             " LEFT JOIN pictures ON hash = p.picture_hash"
             " LEFT JOIN revisions r ON r.id = revision_id WHERE p.id = ?",
             sql_int(id));
         db_next(db, row);) {
        photo->record = (PhotoRecord){
            .id = id,
            .path = g_strdup(row_text(row, 0)),
            .missing = row_int(row, 1),
            .hash = (uint64_t)row_int(row, 2),
            .photo_fault = g_strdup(row_text(row, 3)),
            .label_fault = g_strdup(row_text(row, 4)),
            .label_path = g_strdup(row_text(row, 5)),
            .revision = row_int(row, 6),
            .file_stamp = (uint64_t)row_int(row, 7),
        };
        photo->info = (PhotoInfo){(int)row_int(row, 8), (int)row_int(row, 9),
                                  .orientation = (int)row_int(row, 10)};
        photo->state = row_choice(row, 11, STATE_NAMES);
        photo->reason = g_strdup(row_text(row, 12));
        photo->model = g_strdup(row_text(row, 13));
        photo->verified = row_int(row, 14);
        photo->as_stored = row_int(row, 15);
        photo->original = (uint64_t)row_int(row, 16);
        photo->finished = row_int(row, 17);
    }
}

static void load_fruit(Db *db, ReviewPhoto *photo)
{
    for (Row *row = db_query(db,
                             "SELECT fruit_id, name, xmin, ymin, xmax, ymax, difficult, occlusion,"
                             " (SELECT share FROM given_shares g WHERE g.fruit_id = b.fruit_id"
                             " AND kind = 'occlusion' ORDER BY g.id DESC)"
                             " FROM boxes b JOIN classes ON classes.id = class_id"
                             " LEFT JOIN estimates USING (revision_id, position)"
                             " WHERE b.revision_id = ? ORDER BY b.position",
                             sql_int(photo->record.revision));
         db_next(db, row);) {
        const ReviewFruit fruit = {
            {.id = row_int(row, 0),
             .box = {row_real(row, 2), row_real(row, 3), row_real(row, 4), row_real(row, 5)},
             .difficult = row_int(row, 6),
             .estimated = {row_real(row, 7), NAN, NAN},
             .given = {row_real(row, 8), NAN, NAN}},
            g_intern_string(row_text(row, 1)),
        };
        g_array_append_val(photo->fruit, fruit);
    }
}

static void load_tags(Db *db, ReviewPhoto *photo)
{
    for (Row *row = db_query(db,
                             "SELECT key, value, max(id) FROM given_tags WHERE photo_id = ?"
                             " GROUP BY key COLLATE NOCASE",
                             sql_int(photo->record.id));
         db_next(db, row);)
        for (int column = 0; column < 2 && !row_is_null(row, 1); column++)
            g_ptr_array_add(photo->tags, g_strdup(row_text(row, column)));
    for (Row *row = db_query(db, "SELECT subset FROM given_subsets WHERE photo_id = ? ORDER BY id",
                             sql_int(photo->record.id));
         db_next(db, row);)
        photo->given_subset = row_choice(row, 0, SUBSET_NAMES);
}

ReviewPhoto *db_review_photo(Db *db, int64_t id, bool details, Error *error)
{
    g_autoptr(ReviewPhoto) photo = g_new0(ReviewPhoto, 1);
    photo->fruit = g_array_new(FALSE, FALSE, sizeof(ReviewFruit));
    photo->tags = g_ptr_array_new_with_free_func(g_free);
    photo->given_subset = SUBSET_NONE;
    db_begin_reading(db);
    load_photo(db, id, photo);
    if (details) {
        load_fruit(db, photo);
        load_tags(db, photo);
    }
    return db_commit(db, error) ? g_steal_pointer(&photo) : NULL;
}

GArray *db_review_sharers(Db *db, const ReviewPhoto *photo, Error *error)
{
    g_autoptr(GArray) sharers = g_array_new(FALSE, FALSE, sizeof(Sharer));
    for (Row *row = db_query(
             db, "SELECT id, picture_hash IS ? FROM photos WHERE label_path = ? AND NOT missing",
             sql_int(photo->record.hash), sql_text(photo->record.label_path));
         db_next(db, row);) {
        const Sharer sharer = {row_int(row, 0), row_int(row, 1)};
        g_array_append_val(sharers, sharer);
    }
    return db_ok(db, error) ? g_steal_pointer(&sharers) : NULL;
}

GArray *db_review_remarks(Db *db, Error *error)
{
    g_autoptr(GArray) remarks = remarks_new();
    for (Row *row = db_query(db, "SELECT photo_id, message FROM remarks WHERE photo_id NOT NULL");
         db_next(db, row);) {
        const Remark remark = {row_int(row, 0), .message = g_strdup(row_text(row, 1))};
        g_array_append_val(remarks, remark);
    }
    return db_ok(db, error) ? g_steal_pointer(&remarks) : NULL;
}

void db_review_keep(Db *db, int64_t photo_id, const char *path, GBytes *bytes)
{
    const uint64_t hash = bytes ? db_keep_original(db, bytes) : 0;
    db_run(db, "INSERT INTO replaced_files (photo_id, path, original_hash) VALUES (?, ?, ?)",
           sql_int(photo_id), sql_text(path), sql_id((int64_t)hash));
}

bool db_review_kept(Db *db, int64_t photo_id, const char *path, uint64_t hash, GBytes **bytes)
{
    bool kept = false;
    *bytes = NULL;
    for (Row *row = db_query(db,
                             "SELECT bytes FROM replaced_files"
                             " LEFT JOIN originals ON hash = original_hash"
                             " WHERE photo_id = ? AND path = ? AND original_hash IS ? LIMIT 1",
                             sql_int(photo_id), sql_text(path), sql_id((int64_t)hash));
         db_next(db, row);) {
        kept = true;
        const void *blob = sqlite3_column_blob(row, 0);
        if (hash)
            *bytes = g_bytes_new(blob, sqlite3_column_bytes(row, 0));
    }
    return kept;
}
