#include "db/schema.h"

#include "base/embed.h"

EMBED(schema_dataset, "db/schema_dataset.sql")
EMBED(schema_review, "db/schema_review.sql")
EMBED(schema_runs, "db/schema_runs.sql")
EMBED(schema_splits, "db/schema_splits.sql")
EMBED(schema_tags, "db/schema_tags.sql")
EMBED_BYTES(migration_2, "db/migration_2.sql")

static char *current_sql(void)
{
    GBytes *files[] = {schema_dataset(), schema_review(), schema_runs(), schema_splits(),
                       schema_tags()};
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GBytes) file = files[i];
        g_string_append_len(sql, g_bytes_get_data(file, NULL), (gssize)g_bytes_get_size(file));
    }
    return g_string_free(sql, FALSE);
}

// A change to db/schema_*.sql adds a script here, and so a version. Those that a file needs run in
// one transaction, with foreign keys checked only at its end. A released script never changes.
static const char *const MIGRATIONS[] = {migration_2_start, NULL};

const Schema CURRENT_SCHEMA = {current_sql, MIGRATIONS};
