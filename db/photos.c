#include "db/photos.h"

#include "base/paths.h"
#include "db/runs.h"
#include "db/sql.h"

const char *const FRAME_NAMES[] = {"stored", "upright", NULL};

static void root_clear(void *root)
{
    g_free(((Root *)root)->path);
}

GArray *db_roots(Db *db, Error *error)
{
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(Root));
    g_array_set_clear_func(roots, root_clear);
    for (Row *row = db_query(db, "SELECT path, holds = 'labels', label_frame FROM roots"
                                 " ORDER BY path, holds");
         db_next(db, row);) {
        const Root root = {g_strdup(row_text(row, 0)), row_int(row, 1),
                           row_choice(row, 2, FRAME_NAMES)};
        g_array_append_val(roots, root);
    }
    return db_ok(db, error) ? g_steal_pointer(&roots) : NULL;
}

void db_set_roots(Db *db, const GArray *roots)
{
    db_run(db, "DELETE FROM roots");
    for (guint i = 0; i < roots->len; i++) {
        const Root *root = &g_array_index(roots, Root, i);
        db_run(db, "INSERT INTO roots VALUES (?, ?, ?)", sql_text(root->path),
               sql_text(root->labels_only ? "labels" : "photos"),
               sql_text(root->frame == FRAME_UNKNOWN ? NULL : FRAME_NAMES[root->frame]));
    }
}

bool db_scan_stamp(Db *db, uint64_t *stamp, Error *error)
{
    *stamp = (uint64_t)db_run(db, "SELECT value FROM settings WHERE name = 'scan_stamp'");
    return db_ok(db, error);
}

void db_set_scan_stamp(Db *db, uint64_t stamp)
{
    db_run(db, "INSERT OR REPLACE INTO settings VALUES ('scan_stamp', ?)", sql_int(stamp));
}

// An older reader may have missed a rotation. What was computed on its pixels is then void.
static void follow_new_rotation(Db *db, const DecodedPhoto *picture)
{
    const SqlValue hash = sql_int(picture->hash);
    if (picture->info.orientation == 1 ||
        db_run(db, "SELECT orientation FROM pictures WHERE hash = ?", hash) != 1)
        return;
    runs_turn_picture(db, picture->hash, &picture->info);
    db_run(db,
           "DELETE FROM estimates WHERE revision_id IN"
           " (SELECT id FROM revisions WHERE picture_hash = ?)",
           hash);
    db_run(db,
           "DELETE FROM estimators WHERE revision_id IN"
           " (SELECT id FROM revisions WHERE picture_hash = ?)",
           hash);
}

void db_add_picture(Db *db, const DecodedPhoto *picture)
{
    follow_new_rotation(db, picture);
    const PhotoInfo *info = &picture->info;
    const Quality *quality = &picture->quality;
    db_run(
        db,
        "INSERT INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (hash) DO UPDATE"
        " SET (width, height, orientation, taken_ms, sharpness, shadows, highlights, blown,"
        " signature, reader_version) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
        sql_int(picture->hash), sql_int(info->width), sql_int(info->height),
        sql_int(info->orientation), sql_id(info->taken_ms), sql_real(quality->sharpness),
        sql_real(quality->shadows), sql_real(quality->highlights), sql_real(quality->blown),
        sql_blob(&picture->signature, sizeof picture->signature), sql_int(PICTURE_READER_VERSION));
    db_run(db, "INSERT OR REPLACE INTO thumbnails VALUES (?, ?)", sql_int(picture->hash),
           sql_blob(&picture->thumbnail, sizeof picture->thumbnail));
}

GHashTable *db_pictures(Db *db, Error *error)
{
    g_autoptr(GHashTable) pictures =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    for (Row *row = db_query(db,
                             "SELECT hash, width, height, orientation, taken_ms FROM pictures"
                             " WHERE reader_version = ?",
                             sql_int(PICTURE_READER_VERSION));
         db_next(db, row);) {
        const int64_t hash = row_int(row, 0);
        const PhotoInfo info = {(int)row_int(row, 1), (int)row_int(row, 2), (int)row_int(row, 3),
                                .taken_ms = row_int(row, 4)};
        g_hash_table_insert(pictures, g_memdup2(&hash, sizeof hash), g_memdup2(&info, sizeof info));
    }
    return db_ok(db, error) ? g_steal_pointer(&pictures) : NULL;
}

static void record_free(void *pointer)
{
    PhotoRecord *photo = pointer;
    g_free(photo->path);
    g_free(photo->photo_fault);
    g_free(photo->label_fault);
    g_free(photo->label_path);
    g_free(photo->last_label_path);
    g_free(photo);
}

GPtrArray *db_photo_records(Db *db, Error *error)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new_with_free_func(record_free);
    for (Row *row = db_query(db, "SELECT id, path, missing, picture_hash, photo_fault, label_fault,"
                                 " label_path, revision_id, file_stamp, label_stamp,"
                                 " coalesce(label_path, (SELECT r.path FROM revisions r"
                                 " WHERE photo_id = photos.id AND r.path NOT NULL"
                                 " ORDER BY r.id DESC)) FROM photos");
         db_next(db, row);) {
        const PhotoRecord photo = {
            .id = row_int(row, 0),
            .path = g_strdup(row_text(row, 1)),
            .missing = row_int(row, 2),
            .hash = (uint64_t)row_int(row, 3),
            .photo_fault = g_strdup(row_text(row, 4)),
            .label_fault = g_strdup(row_text(row, 5)),
            .label_path = g_strdup(row_text(row, 6)),
            .last_label_path = g_strdup(row_text(row, 10)),
            .revision = row_int(row, 7),
            .file_stamp = (uint64_t)row_int(row, 8),
            .label_stamp = (uint64_t)row_int(row, 9),
        };
        g_ptr_array_add(photos, g_memdup2(&photo, sizeof photo));
    }
    return db_ok(db, error) ? g_steal_pointer(&photos) : NULL;
}

void db_save_photo(Db *db, PhotoRecord *photo)
{
    const char *sql =
        photo->id ? "UPDATE photos SET (path, missing, picture_hash, photo_fault, label_fault,"
                    " label_path, revision_id, file_stamp, label_stamp)"
                    " = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) WHERE id = ?1"
                  : "INSERT INTO photos VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    const int64_t new_id =
        db_insert(db, sql, sql_id(photo->id), sql_text(photo->path), sql_int(photo->missing),
                  sql_id((int64_t)photo->hash), sql_text(photo->photo_fault),
                  sql_text(photo->label_fault), sql_text(photo->label_path),
                  sql_id(photo->revision), sql_int(photo->file_stamp), sql_int(photo->label_stamp));
    if (!photo->id)
        photo->id = new_id;
}

void db_vacate_path(Db *db, int64_t photo_id)
{
    db_run(db, "UPDATE photos SET missing = 1 WHERE id = ?", sql_int(photo_id));
}

void db_clear_remarks(Db *db, int64_t photo_id)
{
    db_run(db, "DELETE FROM remarks WHERE photo_id IS ?", sql_id(photo_id));
}

void db_add_remark(Db *db, const Remark *remark)
{
    db_run(db, "INSERT INTO remarks VALUES (?, ?, ?, ?)", sql_id(remark->photo_id),
           sql_text(remark->path), sql_text(remark->message), sql_int(remark->set_aside));
}

static void remark_clear(void *remark)
{
    g_free(((Remark *)remark)->path);
    g_free(((Remark *)remark)->message);
}

GArray *remarks_new(void)
{
    GArray *remarks = g_array_new(FALSE, FALSE, sizeof(Remark));
    g_array_set_clear_func(remarks, remark_clear);
    return remarks;
}

GArray *db_remarks(Db *db, Error *error)
{
    g_autoptr(GArray) remarks = remarks_new();
    for (Row *row = db_query(
             db, "SELECT path, message, set_aside FROM remarks LEFT JOIN photo_states"
                 " USING (photo_id) WHERE state IS NULL OR state NOT IN ('excluded', 'missing')"
                 " UNION SELECT iif(photo_fault IS NULL, label_path, path),"
                 " coalesce(photo_fault, label_fault), 1"
                 " FROM photos JOIN photo_states ON photo_id = id"
                 " WHERE (photo_fault NOT NULL OR label_fault NOT NULL) AND state = 'broken'"
                 " ORDER BY 1");
         db_next(db, row);) {
        const Remark remark = {0, g_strdup(row_text(row, 0)), g_strdup(row_text(row, 1)),
                               row_int(row, 2)};
        g_array_append_val(remarks, remark);
    }
    return db_ok(db, error) ? g_steal_pointer(&remarks) : NULL;
}

bool db_photo_root_of(Db *db, const char *file, char **root, Error *error)
{
    g_autoptr(GArray) roots = db_roots(db, error);
    g_autofree char *stored = db_stored_path(db, file);
    *root = NULL;
    for (guint i = 0; roots && i < roots->len && !*root; i++) {
        const Root *each = &g_array_index(roots, Root, i);
        if (!each->labels_only && path_is_within(stored, each->path))
            *root = g_strdup(each->path);
    }
    return roots != NULL;
}
