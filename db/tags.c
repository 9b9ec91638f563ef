#include "db/tags.h"

#include "db/sql.h"

void db_store_estimates(Db *db, const Photo *photo, const char *estimator)
{
    for (int i = 0; i < photo->fruit_count; i++) {
        const double *estimated = photo->fruit[i].estimated;
        db_run(
            db,
            "INSERT OR REPLACE INTO estimates (revision_id, position, occlusion, overlap, behind)"
            " VALUES (?, ?, ?, ?, ?)",
            sql_int(photo->revision), sql_int(i), sql_real(estimated[FRACTION_OCCLUSION]),
            sql_real(estimated[FRACTION_OVERLAP]), sql_real(estimated[FRACTION_BEHIND]));
    }
    for (FractionKind kind = 0; kind < FRACTION_KINDS; kind++)
        db_run(db, "INSERT OR REPLACE INTO estimators VALUES (?, ?, ?)", sql_int(photo->revision),
               sql_text(FRACTION_NAMES[kind]), sql_text(estimator));
}

bool db_give_fraction(Db *db, const Fruit *fruit, FractionKind kind, double fraction,
                      const char *source)
{
    return db_run(db,
                  "INSERT INTO given_shares (fruit_id, kind, share, source) SELECT ?1, ?2, ?3, ?4"
                  " WHERE abs(coalesce(?3, -1) - coalesce((SELECT share FROM given_shares"
                  " WHERE fruit_id = ?1 AND kind = ?2 ORDER BY id DESC LIMIT 1), -1)) >= 1e-9"
                  " RETURNING id",
                  sql_int(fruit->id), sql_text(FRACTION_NAMES[kind]), sql_real(fraction),
                  sql_text(source));
}

bool db_give_subset(Db *db, const Photo *photo, Subset subset, const char *source)
{
    return db_run(db,
                  "INSERT INTO given_subsets (photo_id, subset, source) SELECT ?1, ?2, ?3"
                  " WHERE ?2 IS NOT (SELECT subset FROM given_subsets WHERE photo_id = ?1"
                  " ORDER BY id DESC LIMIT 1) RETURNING id",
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
