#include "db/tags.h"

#include "db/sql.h"

#define STORE_ESTIMATE(column)                                                                     \
    "INSERT INTO estimates (revision_id, position, " column ") VALUES (?, ?, ?3)"                  \
    " ON CONFLICT DO UPDATE SET " column " = ?3"

void db_store_estimates(Db *db, const Photo *photo, ShareKind kind, const char *estimator)
{
    static const char *const statements[] = {STORE_ESTIMATE("occlusion"), STORE_ESTIMATE("overlap"),
                                             STORE_ESTIMATE("behind")};
    for (int i = 0; i < photo->fruit_count; i++)
        db_run(db, statements[kind], sql_int(photo->revision), sql_int(i),
               sql_real(photo->fruit[i].estimated[kind]));
    db_run(db, "INSERT OR REPLACE INTO estimators VALUES (?, ?, ?)", sql_int(photo->revision),
           sql_text(SHARE_NAMES[kind]), sql_text(estimator));
}

void db_give_share(Db *db, const Fruit *fruit, ShareKind kind, double share, const char *source)
{
    db_run(db, "INSERT INTO given_shares (fruit_id, kind, share, source) VALUES (?, ?, ?, ?)",
           sql_int(fruit->id), sql_text(SHARE_NAMES[kind]), sql_real(share), sql_text(source));
}

void db_give_subset(Db *db, const Photo *photo, Subset subset, const char *source)
{
    db_run(db, "INSERT INTO given_subsets (photo_id, subset, source) VALUES (?, ?, ?)",
           sql_int(photo->id), sql_text(subset == SUBSET_NONE ? NULL : SUBSET_NAMES[subset]),
           sql_text(source));
}

bool db_give_tag(Db *db, const Photo *photo, Tag tag, const char *source)
{
    return db_run(db,
                  "INSERT INTO given_tags (photo_id, key, value, source) SELECT ?1, ?2, ?3, ?4"
                  " WHERE ?3 IS NOT (SELECT value FROM given_tags WHERE photo_id = ?1"
                  " AND key = ?2 COLLATE NOCASE ORDER BY id DESC LIMIT 1) RETURNING id",
                  sql_int(photo->id), sql_text(tag.key), sql_text(tag.value), sql_text(source));
}

void db_store_settings(Db *db, Settings settings)
{
    db_set_number(db, "hidden_from", settings.hidden_from);
    db_set_number(db, "severe_above", settings.severe_above);
    db_set_number(db, "severe_fraction", settings.severe_fraction);
}
