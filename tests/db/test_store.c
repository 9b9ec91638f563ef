// The database stays whole, whatever happens to the process or the disk.
#include "dataset/load.h"
#include "db/dataset.h"
#include "db/sql.h"
#include "tests/ingest/folder.h"

TestSuite(store, .init = sandbox_enter, .fini = sandbox_leave);

enum { PHOTOS = 40, BOXES = 150 };

// One photo that is ingested, and many more that are not.
static void start(void)
{
    write_labelled("old/a", 0, "ripe 20 10 60 50");
    shell_ok("cit-ingest old");
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int i = 0; i < BOXES; i++)
        g_string_append_printf(lines, "0 %g 0.5 0.1 0.1\n", 0.1 + 0.005 * i);
    for (int i = 0; i < PHOTOS; i++) {
        g_autofree char *photo = g_strdup_printf("new/%d.jpg", i),
                        *labels = g_strdup_printf("new/%d.txt", i);
        write_photo(photo, (PatternView){.seed = i + 1, .width = 32, .height = 32});
        cr_assert(g_file_set_contents_full(labels, lines->str, -1, 0, 0666, NULL));
    }
}

static void assert_whole(int new_photos)
{
    cr_assert_eq(query_number("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
    cr_assert_eq(query_number("SELECT count(*) FROM pragma_foreign_key_check"), 0);
    cr_assert_eq(query_number("SELECT count(*) FROM photos"), 1 + new_photos);
    cr_assert_eq(query_number("SELECT count(*) FROM photo_states WHERE state = 'labelled'"),
                 1 + new_photos);
    cr_assert_eq(query_number("SELECT count(*) FROM boxes"), 1 + new_photos * BOXES);
}

// Past `ulimit -f` a write fails as on a full disk, or, unless the signal is ignored, kills the
// process in the very middle of a commit.
static void run_out_of_room(const char *signal_rule, bool killed)
{
    start();
    const int64_t blocks = query_number(
        "SELECT page_count * page_size / 512 FROM pragma_page_count, pragma_page_size");
    for (int64_t room = 0; room < 600; room += 130) {
        const Outcome outcome = shell("%s ulimit -c 0; ulimit -f %ld; cit-ingest new", signal_rule,
                                      (long)(blocks + room));
        cr_assert(killed ? outcome.status > 128 : outcome.status == 1, "%d: %s", outcome.status,
                  outcome.err);
        cr_assert(killed ? g_file_test("cit.db-journal", G_FILE_TEST_EXISTS)
                         : !!strstr(outcome.err, "has room"));
        assert_whole(0);
    }
    shell_ok("cit-ingest new");
    assert_whole(PHOTOS);
}

Test(store, a_full_disk_changes_nothing)
{
    run_out_of_room("trap '' XFSZ;", false);
}

Test(store, a_kill_in_the_middle_of_a_commit_changes_nothing)
{
    run_out_of_room("", true);
}

Test(store, several_at_once_do_the_work_once)
{
    start();
    const char *said =
        shell_ok("rm cit.db; for i in 1 2 3 4; do cit-ingest old new & jobs=\"$jobs $!\"; done;"
                 "for job in $jobs; do wait $job || exit 1; done")
            .out;
    cr_assert_eq(strstr(said, "41 photos new"), g_strrstr(said, "photos new") - 3, "%s", said);
    assert_whole(PHOTOS);
}

Test(store, a_second_ingest_waits_its_turn_while_readers_go_on)
{
    start();
    Error error;
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &error);
    cr_assert(db && db_take_turn(db, NULL, &error));
    shell_ok("(cit-ingest new; touch done) >said 2>&1 & until [ -s said ]; do sleep 0.01; done");
    assert_contains(shell_ok("cat said").out, "Waiting for another cit");
    cr_assert_str_eq(shell_ok("cit-list --paths").out, "old/a.jpg\n");
    db_end_turn(db);
    shell_ok("until [ -e done ]; do sleep 0.01; done");
    assert_whole(PHOTOS);
}

Test(store, one_failed_statement_undoes_its_transaction)
{
    Error error;
    g_autoptr(Db) db = db_open("cit.db", DB_CREATE, &error);
    cr_assert(db && db_begin(db, &error) && db_begin(db, &error));
    db_set_number(db, "hidden_from", 0.2);
    db_run(db, "INSERT INTO fruit VALUES (1, 99, NULL)");
    cr_assert_not(db_commit(db, &error));
    cr_assert_not(db_commit(db, &error));
    assert_contains(error.message, "FOREIGN KEY");
    g_autoptr(Dataset) dataset = dataset_load(db, LOAD_LABELS, NULL, &error);
    cr_assert(dataset && dataset->settings.hidden_from == 0.1);
}

Test(store, a_past_revision_loads_as_it_was)
{
    write_labelled("p/a", 0, "ripe 20 10 60 50");
    shell_ok("cit-ingest p");
    write_voc_file("p/a.xml", "160 120", "unripe 21 10 60 50");
    shell_ok("cit-ingest");
    Error error;
    g_autoptr(Db) db = db_open("cit.db", DB_EXISTING, &error);
    g_autoptr(Dataset) dataset = dataset_load(db, LOAD_LABELS, NULL, &error);
    g_autoptr(GArray) past =
        dataset_load_revision(db, dataset, dataset->photos->revision - 1, &error);
    const Fruit *then = (const Fruit *)past->data, *now = dataset->photos->fruit;
    cr_assert(past->len == 1 && then->id == now->id && then->box.xmin == 20 && now->box.xmin == 21);
    cr_assert_str_eq(dataset->classes[then->class_index], "ripe");
    cr_assert_eq(dataset->class_count, 1);
}
