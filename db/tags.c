#include "db/tags.h"

#include "db/sql.h"

// ?1 is the revision, ?2 the first position, and the fractions follow.
#define ONE_ROW "(?1, ?2, ?3)"
#define FOUR_ROWS ONE_ROW ", (?1, ?2 + 1, ?4), (?1, ?2 + 2, ?5), (?1, ?2 + 3, ?6)"
#define STORE(column, rows)                                                                        \
    "INSERT INTO estimates (revision_id, position, " column ") VALUES " rows                       \
    " ON CONFLICT DO UPDATE SET " column " = excluded." column

void db_store_estimates(Db *db, const Photo *photo, FractionKind kind, const char *estimator)
{
    static const char *const statements[FRACTION_KINDS][2] = {
        {STORE("occlusion", ONE_ROW), STORE("occlusion", FOUR_ROWS)},
        {STORE("overlap", ONE_ROW), STORE("overlap", FOUR_ROWS)},
        {STORE("behind", ONE_ROW), STORE("behind", FOUR_ROWS)},
    };
    // Starting a statement costs more than a row does.
    for (int first = 0, rows = 0; first < photo->fruit_count; first += rows) {
        rows = photo->fruit_count - first >= 4 ? 4 : 1;
        SqlValue values[2 + 4] = {sql_int(photo->revision), sql_int(first)};
        for (int i = 0; i < rows; i++)
            values[2 + i] = sql_real(photo->fruit[first + i].estimated[kind]);
        db_first_int(db, db_query_values(db, statements[kind][rows > 1], values, 2 + rows));
    }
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
