#include "db/exclusions.h"

#include "db/sql.h"

const char *const EXCLUSION_NAMES[] = {"blur", "exposure", "duplicate", "manual", NULL};

void db_exclude(Db *db, const GArray *exclusions)
{
    const int64_t batch = db_run(db, "SELECT max(batch) FROM exclusions") + 1;
    for (guint i = 0; i < exclusions->len; i++) {
        const Exclusion *exclusion = &g_array_index(exclusions, Exclusion, i);
        const Photo *photo = exclusion->photo;
        const bool manual = exclusion->kind == EXCLUDED_MANUAL;
        db_run(db,
               "INSERT INTO exclusions (photo_id, picture_hash, batch, kind, reason,"
               " even_if_labelled, keeper_id) VALUES (?, ?, ?, ?, ?, ?, ?)",
               sql_int(photo->id), sql_id(manual ? 0 : (int64_t)photo->hash), sql_int(batch),
               sql_text(EXCLUSION_NAMES[exclusion->kind]), sql_text(exclusion->reason),
               sql_int(manual || photo->state == STATE_LABELLED),
               sql_id(exclusion->keeper ? exclusion->keeper->id : 0));
    }
}

void db_undo_exclusions(Db *db, bool all)
{
    const int64_t latest = db_run(db, "SELECT max(batch) FROM exclusions WHERE lifted_at IS NULL");
    db_run(
        db,
        "UPDATE exclusions SET lifted_at = strftime('%s') WHERE lifted_at IS NULL AND batch >= ?",
        sql_int(all ? 0 : latest));
}

void db_keep_photo(Db *db, const Photo *photo)
{
    db_run(db,
           "UPDATE exclusions SET lifted_at = strftime('%s')"
           " WHERE lifted_at IS NULL AND photo_id = ?",
           sql_int(photo->id));
    db_run(db, "INSERT INTO kept_photos (photo_id) VALUES (?) ON CONFLICT DO NOTHING",
           sql_int(photo->id));
}

bool db_kept_photos(Db *db, const Dataset *dataset, bool *kept, Error *error)
{
    for (Row *row = db_query(db, "SELECT photo_id FROM kept_photos"); db_next(db, row);) {
        const Photo *photo = dataset_photo(dataset, row_int(row, 0));
        if (photo)
            kept[photo - dataset->photos] = true;
    }
    return db_ok(db, error);
}
