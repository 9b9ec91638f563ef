// A locked database is never waited for in silence, nor for long unless cit holds it.
#include "db/sql.h"
#include "tests/ingest/folder.h"

TestSuite(locked, .init = sandbox_enter, .fini = sandbox_leave);

static Error error;
static char last_note[256];
static int notes;

static void keep_note(Progress *self G_GNUC_UNUSED, const char *line)
{
    g_strlcpy(last_note, line, sizeof last_note);
    notes++;
}

static Db *open_with_patience(double seconds)
{
    static Progress progress = {.note = keep_note};
    db_set_waiting(&progress, seconds);
    Db *db = db_open("cit.db", DB_CREATE, &error);
    cr_assert(db, "%s", error.message);
    return db;
}

Test(locked, a_lock_that_no_cit_holds_is_named_and_given_up)
{
    g_autoptr(Db) holder = open_with_patience(0.2), db = open_with_patience(0.2);
    cr_assert(db_begin(holder, &error));
    cr_assert_not(db_begin(db, &error));
    cr_assert_eq(notes, 1);
    assert_contains(last_note, "cit.db is locked; waiting for up to 0.2 seconds");
    assert_contains(error.message, "SMB");
}

static void *commit_later(void *db)
{
    g_usleep(G_USEC_PER_SEC / 2);
    return GINT_TO_POINTER(db_commit(db, &(Error){0}));
}

Test(locked, a_long_job_of_another_cit_is_waited_for)
{
    g_autoptr(Db) holder = open_with_patience(0.05), db = open_with_patience(0.05);
    cr_assert(db_take_turn(holder, NULL, &error) && db_begin(holder, &error));
    GThread *job = g_thread_new("job", commit_later, holder);
    cr_assert(db_begin(db, &error), "%s", error.message);
    cr_assert(g_thread_join(job));
}

Test(locked, a_command_says_who_holds_the_lock)
{
    g_autoptr(Db) holder = open_with_patience(1);
    db_run(holder, "BEGIN EXCLUSIVE");
    const Outcome outcome = shell("cit-list 2>said & for i in $(seq 150); do [ -s said ] && break;"
                                  " sleep 0.1; done; kill $!; cat said");
    assert_contains(outcome.out, "cit.db is locked by ");
}
