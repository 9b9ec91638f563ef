// An older dataset goes forward in one transaction, shown with made-up later versions.
#include "db/schema.h"
#include "db/sql.h"
#include "tests/ingest/folder.h"

static Error error;

static void start(void)
{
    sandbox_enter();
    write_labelled("p/a", 0, "ripe 20 10 60 50, ripe 70 60 110 100");
    shell_ok("cit-ingest p && cp cit.db before");
}

TestSuite(migration, .init = start, .fini = sandbox_leave);

#define ADD_COLUMN "ALTER TABLE classes ADD COLUMN colour TEXT; UPDATE classes SET colour = 'red'"
// SQLite's way to change a table, here one that others refer to.
#define REBUILD_TABLE                                                                              \
    "CREATE TABLE new_classes (id INTEGER PRIMARY KEY, key, name, colour NOT NULL);"               \
    "INSERT INTO new_classes SELECT * FROM classes; DROP TABLE classes;"                           \
    "ALTER TABLE new_classes RENAME TO classes"

// Opens cit.db as a cit would that had these migrations after today's.
static Db *open_later(const char *first, const char *second)
{
    g_autoptr(GPtrArray) migrations = g_ptr_array_new();
    for (const char *const *script = CURRENT_SCHEMA.migrations; *script; script++)
        g_ptr_array_add(migrations, (char *)*script);
    g_ptr_array_add(migrations, (char *)first);
    g_ptr_array_add(migrations, (char *)second);
    g_ptr_array_add(migrations, NULL);
    const Schema later = {NULL, (const char *const *)migrations->pdata};
    return db_open_with(&later, "cit.db", DB_EXISTING, &error);
}

static void assert_two_versions_on(void)
{
    g_autoptr(Db) db = open_later(ADD_COLUMN, REBUILD_TABLE);
    cr_assert(db, "%s", error.message);
    cr_assert_eq(db_run(db, "PRAGMA user_version"), schema_version(&CURRENT_SCHEMA) + 2);
    cr_assert_eq(db_run(db, "SELECT count(*) FROM boxes JOIN classes ON classes.id = class_id "
                            "WHERE colour = 'red'"),
                 2);
    cr_assert_eq(db_run(db, "PRAGMA foreign_keys"), 1);
}

Test(migration, runs_each_step_once_and_in_order)
{
    assert_two_versions_on();
    shell_ok("cp cit.db before");
    assert_two_versions_on();
    shell_ok("cmp cit.db before");
    assert_contains(shell("cit-list").err, "made by a newer cit");
}

Test(migration, starts_from_the_version_of_the_file)
{
    db_close(open_later(ADD_COLUMN, NULL));
    assert_two_versions_on();
}

Test(migration, a_step_that_fails_or_orphans_rows_undoes_them_all)
{
    cr_assert_null(open_later(ADD_COLUMN, "DROP TABLE nonesuch"));
    assert_contains(error.message, "left it as it was: cit.db: no such table");
    cr_assert_null(open_later(ADD_COLUMN, "DELETE FROM classes"));
    assert_contains(error.message, "refer to others that are gone");
    shell_ok("cmp cit.db before && test ! -e cit.db-journal");
}
