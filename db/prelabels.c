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
