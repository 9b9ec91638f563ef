#include "db/prelabels.h"

#include "db/sql.h"

bool db_has_prelabels(Db *db)
{
    return db_run(db, "SELECT EXISTS (SELECT 1 FROM revisions WHERE model NOT NULL)");
}

GArray *db_prelabels(Db *db, int64_t photo_id, uint64_t picture_hash)
{
    GArray *prelabels = prelabels_new();
    for (Row *row = db_query(db,
                             "SELECT model, box_keys FROM revisions WHERE id IN"
                             " (SELECT id FROM revisions WHERE photo_id = ?1 AND model NOT NULL"
                             " UNION SELECT id FROM revisions WHERE picture_hash = ?2"
                             " AND model NOT NULL) ORDER BY photo_id = ?1 DESC, id DESC",
                             sql_int(photo_id), sql_int(picture_hash));
         db_next(db, row);) {
        const Prelabel prelabel = {g_intern_string(row_text(row, 0)),
                                   g_array_new(FALSE, FALSE, sizeof(uint64_t))};
        const void *keys = sqlite3_column_blob(row, 1);
        g_array_append_vals(prelabel.keys, keys, sqlite3_column_bytes(row, 1) / sizeof(uint64_t));
        g_array_append_val(prelabels, prelabel);
    }
    return prelabels;
}

MarkerIndex *db_prelabel_markers(Db *db)
{
    MarkerIndex *index = NULL;
    for (Row *row = db_query(db, "SELECT model, path, box_keys FROM revisions"
                                 " WHERE model NOT NULL AND path NOT NULL");
         db_next(db, row);) {
        Marker marker = {.model = g_intern_string(row_text(row, 0))};
        const char *keys = sqlite3_column_blob(row, 2);
        uint64_t key = 0;
        for (size_t i = 0; i < sqlite3_column_bytes(row, 2) / sizeof key; i++) {
            memcpy(&key, keys + i * sizeof key, sizeof key);
            marker.named += key;
        }
        index = index ? index : marker_index_new();
        marker_index_set(index, row_text(row, 1), marker);
    }
    return index;
}

bool db_corrections(Db *db, Corrections *corrections, Error *error)
{
    // A box within half a pixel of its place was not moved, though the photo was resized.
    static const char sql[] =
        "WITH pairs AS MATERIALIZED (SELECT own.id AS own, draft.id AS draft,"
        "  1.0 * own_picture.width / draft_picture.width AS x,"
        "  1.0 * own_picture.height / draft_picture.height AS y"
        " FROM photos JOIN photo_states s ON s.photo_id = photos.id AND state = 'labelled'"
        " JOIN revisions own ON own.id = revision_id AND own.from_prelabel"
        " JOIN revisions draft ON draft.id = (SELECT max(id) FROM revisions"
        "  WHERE photo_id = photos.id AND model NOT NULL)"
        " JOIN pictures own_picture ON own_picture.hash = own.picture_hash"
        " JOIN pictures draft_picture ON draft_picture.hash = draft.picture_hash),"
        " survivors AS (SELECT max(abs(a.xmin * x - b.xmin), abs(a.ymin * y - b.ymin),"
        "  abs(a.xmax * x - b.xmax), abs(a.ymax * y - b.ymax)) > 0.5 AS moved,"
        "  a.class_id != b.class_id AND a.class_id NOT IN"
        "  (SELECT id FROM classes JOIN class_renames ON key = old_key) AS reclassed"
        " FROM pairs CROSS JOIN boxes a ON a.revision_id = draft"
        " CROSS JOIN boxes b ON b.revision_id = own AND b.fruit_id = a.fruit_id)"
        " SELECT (SELECT count(*) FROM pairs), total(NOT moved), total(moved),"
        " (SELECT count(*) FROM pairs CROSS JOIN boxes ON revision_id = draft) - count(*),"
        " (SELECT count(*) FROM pairs CROSS JOIN boxes ON revision_id = own) - count(*),"
        " total(reclassed) FROM survivors";
    for (Row *row = db_query(db, sql); db_next(db, row);)
        *corrections = (Corrections){.photos = (int)row_int(row, 0),
                                     .kept = (int)row_int(row, 1),
                                     .moved = (int)row_int(row, 2),
                                     .deleted = (int)row_int(row, 3),
                                     .added = (int)row_int(row, 4),
                                     .reclassed = (int)row_int(row, 5)};
    return db_ok(db, error);
}

void db_accept_prelabel(Db *db, int64_t photo_id, int64_t revision)
{
    if (db_run(db, "SELECT revision_id FROM photos WHERE id = ?", sql_int(photo_id)) != revision)
        return;
    const int64_t id = db_insert(
        db,
        "INSERT INTO revisions (photo_id, picture_hash, source, path, original_hash, box_keys,"
        " from_prelabel, digest) SELECT photo_id, picture_hash, 'accept', path, original_hash,"
        " box_keys, from_prelabel, digest FROM revisions WHERE id = ?",
        sql_int(revision));
    db_run(db,
           "INSERT INTO boxes SELECT ?, position, fruit_id, class_id, xmin, ymin, xmax, ymax,"
           " difficult FROM boxes WHERE revision_id = ?",
           sql_int(id), sql_int(revision));
    db_run(db, "UPDATE photos SET revision_id = ? WHERE id = ?", sql_int(id), sql_int(photo_id));
}

int db_next_pick_round(Db *db)
{
    return 1 + (int)db_run(db, "SELECT max(round) FROM picks");
}

void db_add_pick(Db *db, int64_t photo_id, int round, bool uncertain)
{
    db_run(db, "INSERT OR REPLACE INTO picks VALUES (?, ?, ?)", sql_int(photo_id), sql_int(round),
           sql_int(uncertain));
}
