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
    g_free(photo->reviewer);
    g_free(photo->boxes);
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
                      " AND source != 'accept' ORDER BY id DESC),"
                      " (SELECT name FROM reviewers WHERE reviewers.revision_id = r.id)"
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
        photo->reviewer = g_strdup(row_text(row, 6));
    }
}

static void load_order(Db *db, ReviewPhoto *photo)
{
    const Photo *stored = &photo->stored;
    photo->box_count = stored->fruit_count + stored->ignored_count;
    photo->boxes = g_new0(const Fruit *, photo->box_count + 1);
    int place = 0, fruit = 0;
    for (Row *row = db_query(
             db, "SELECT position FROM ignored_regions WHERE revision_id = ? ORDER BY position",
             sql_int(stored->revision));
         db_next(db, row); place++)
        while (place < row_int(row, 0) && fruit < stored->fruit_count)
            photo->boxes[place++] = &stored->fruit[fruit++];
    while (fruit < stored->fruit_count)
        photo->boxes[place++] = &stored->fruit[fruit++];
}

ReviewPhoto *db_review_photo(Db *db, int64_t id, bool with_fruit, Error *error)
{
    g_autoptr(ReviewPhoto) photo = g_new0(ReviewPhoto, 1);
    db_begin_reading(db);
    photo->dataset = db_read_one_photo(db, id, with_fruit, error);
    if (photo->dataset && photo->dataset->photo_count) {
        photo->stored = *photo->dataset->photos;
        load_record(db, photo);
        if (with_fruit)
            load_order(db, photo);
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

void db_review_sign(Db *db, int64_t revision, const char *reviewer)
{
    db_run(db, "INSERT OR IGNORE INTO reviewers VALUES (?, ?)", sql_int(revision),
           sql_text(reviewer));
}

GHashTable *db_review_reviewers(Db *db)
{
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (Row *row = db_query(db, "SELECT id, name FROM photos JOIN reviewers USING (revision_id)");
         db_next(db, row);)
        g_hash_table_insert(names, GSIZE_TO_POINTER(row_int(row, 0)), g_strdup(row_text(row, 1)));
    return names;
}

void db_review_set_score(Db *db, const Fruit *fruit, double score)
{
    if (score != fruit->score)
        db_run(db, "UPDATE fruit SET score = nullif(?, 0) WHERE id = ?", sql_real(score),
               sql_int(fruit->id));
}

// The first column of the query's one row, or NULL if it has none. The caller frees it.
static char *only_text(Db *db, Row *row)
{
    char *text = NULL;
    if (db_next(db, row)) {
        text = g_strdup(row_text(row, 0));
        db_finish(row);
    }
    return text;
}

void db_review_release(Db *db, int64_t page)
{
    db_run(db, "DELETE FROM claims WHERE page = ? OR ends_at < strftime('%s') + 0", sql_int(page));
}

char *db_review_claim(Db *db, int64_t photo_id, const Claim *claim)
{
    db_run(
        db,
        "INSERT OR IGNORE INTO claims SELECT id, ?, ?, strftime('%s') + ? FROM photos WHERE id = ?",
        sql_int(claim->page), sql_text(claim->reviewer), sql_int(claim->seconds),
        sql_int(photo_id));
    return only_text(db,
                     db_query(db, "SELECT reviewer FROM claims WHERE photo_id = ? AND page != ?",
                              sql_int(photo_id), sql_int(claim->page)));
}

bool db_review_has_namesake(Db *db, const Claim *claim)
{
    return db_run(db, "SELECT EXISTS (SELECT * FROM claims WHERE reviewer = ? AND page != ?)",
                  sql_text(claim->reviewer), sql_int(claim->page));
}

char *db_review_accepted_by(Db *db, int64_t photo_id)
{
    return only_text(db, db_query(db,
                                  "SELECT coalesce(name, '') FROM photos p"
                                  " JOIN revisions r ON r.id = p.revision_id"
                                  " LEFT JOIN reviewers ON reviewers.revision_id = r.id"
                                  " WHERE p.id = ? AND verified",
                                  sql_int(photo_id)));
}

void db_review_dismiss(Db *db, const Photo *photo, Box box, const char *reviewer)
{
    db_run(db, "INSERT INTO dismissed_mistakes VALUES (?, ?, ?, ?, ?, ?, ?)", sql_int(photo->id),
           sql_int(photo->hash), sql_real(box.xmin), sql_real(box.ymin), sql_real(box.xmax),
           sql_real(box.ymax), sql_text(reviewer));
}

GArray *db_review_dismissed(Db *db, const Photo *photo)
{
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    for (Row *row = db_query(db,
                             "SELECT xmin, ymin, xmax, ymax FROM dismissed_mistakes"
                             " WHERE photo_id = ? AND picture_hash = ?",
                             sql_int(photo->id), sql_int(photo->hash));
         db_next(db, row);) {
        const Box box = {row_real(row, 0), row_real(row, 1), row_real(row, 2), row_real(row, 3)};
        g_array_append_val(boxes, box);
    }
    return boxes;
}
