#include "db/review.h"

#include "db/dataset_loading.h"
#include "db/revisions.h"
#include "db/sql.h"

void review_photo_free(ReviewPhoto *photo)
{
    g_free(photo->record.path);
    g_free(photo->record.photo_fault);
    g_free(photo->record.label_fault);
    g_free(photo->record.label_path);
    dataset_free(photo->dataset);
    g_free(photo);
}

// What only editing needs.
static void load_record(Db *db, ReviewPhoto *photo)
{
    const Photo *stored = &photo->stored;
    photo->info = (PhotoInfo){stored->width, stored->height, .orientation = stored->orientation};
    for (Row *row =
             db_query(db,
                      "SELECT photo_fault, label_fault, file_stamp, as_stored, original_hash,"
                      " revision_id NOT NULL AND (SELECT model IS NULL AND NOT in_progress"
                      " FROM revisions WHERE photo_id = p.id AND NOT verified"
                      " AND source != 'accept' ORDER BY id DESC)"
                      " FROM photos p LEFT JOIN revisions r ON r.id = revision_id WHERE p.id = ?",
                      sql_int(stored->id));
         db_next(db, row);) {
        photo->record = (PhotoRecord){
            .id = stored->id,
            .path = g_strdup(stored->path),
            .missing = stored->state == STATE_MISSING,
            .hash = stored->hash,
            .photo_fault = g_strdup(row_text(row, 0)),
            .label_fault = g_strdup(row_text(row, 1)),
            .label_path = g_strdup(stored->label_path),
            .revision = stored->revision,
            .file_stamp = (uint64_t)row_int(row, 2),
        };
        photo->as_stored = row_int(row, 3);
        photo->original = (uint64_t)row_int(row, 4);
        photo->finished = row_int(row, 5);
    }
}

ReviewPhoto *db_review_photo(Db *db, int64_t id, bool with_fruit, Error *error)
{
    g_autoptr(ReviewPhoto) photo = g_new0(ReviewPhoto, 1);
    db_begin_reading(db);
    photo->dataset = db_read_one_photo(db, id, with_fruit, error);
    if (photo->dataset && photo->dataset->photo_count) {
        photo->stored = *photo->dataset->photos;
        load_record(db, photo);
    }
    return db_commit(db, error) && photo->dataset ? g_steal_pointer(&photo) : NULL;
}

GArray *db_review_label_users(Db *db, const ReviewPhoto *photo, Error *error)
{
    g_autoptr(GArray) label_users = g_array_new(FALSE, FALSE, sizeof(LabelUser));
    for (Row *row = db_query(
             db, "SELECT id, picture_hash IS ? FROM photos WHERE label_path = ? AND NOT missing",
             sql_int(photo->record.hash), sql_text(photo->record.label_path));
         db_next(db, row);) {
        const LabelUser user = {row_int(row, 0), row_int(row, 1)};
        g_array_append_val(label_users, user);
    }
    return db_ok(db, error) ? g_steal_pointer(&label_users) : NULL;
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
