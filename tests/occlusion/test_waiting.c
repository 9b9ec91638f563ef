// Which commands wait for the occlusion estimator, and what the others show meanwhile.
#include "tests/ingest/folder.h"
#include "tests/support/listing.h"

TestSuite(waiting, .init = sandbox_enter, .fini = sandbox_leave);

static const char first[] = "photos/scene0001.jpg", second[] = "photos/scene0002.jpg";

// Too many fruit to estimate in passing.
static void write_crowd(const char *path)
{
    g_autoptr(GString) boxes = g_string_new(NULL);
    for (int i = 0; i < 3400; i++)
        g_string_append_printf(boxes, "%sripe %d %d %d %d", i ? ", " : "", i % 100, i / 100 * 2,
                               i % 100 + (i ? 4 : 20), i / 100 * 2 + (i ? 2 : 20));
    write_voc_file(path, "128 96", boxes->str);
}

static void ingest_backlog(void)
{
    shell_ok("cit-synth photos --count 4 --size 128x96");
    label_first_scene();
    write_crowd("photos/scene0002.xml");
    write_voc_file("photos/scene0003.xml", "128 96", "");
    write_voc_file("photos/scene0004.xml", "128 96", "ripe_occ70 10 10 50 50");
    shell_ok("cit-ingest photos");
}

static int estimated_photos(void)
{
    return (int)query_number("SELECT count(*) FROM estimators WHERE kind = 'occlusion'");
}

Test(waiting, showing_the_dataset_estimates_nothing_and_guesses_no_subset)
{
    ingest_backlog();
    assert_contains(shell_ok("cit-check >&2 && cit-status").out, "not yet tagged");
    assert_contains(shell_ok("cit-list").err, "not estimated yet: 3");
    cr_assert_not(strstr(shell("cit-eval").err, "not estimated"));
    g_autoptr(json_t) status = parsed(shell_ok("cit-status --json"));
    cr_assert_eq(number_at(status, "untagged"), 2);
    cr_assert_eq(number_at(json_object_get(status, "subsets"), "unknown"), 0);
    cr_assert_str_eq(listed_text(first, "subset"), "null");
    cr_assert(isnan(listed_number(first, 0, "occlusion")));
    cr_assert(isnan(listed_number(first, 0, "overlap")));
    cr_assert_eq(listed_number(first, 2, "overlap"), 0);
    cr_assert_str_eq(listed_text("photos/scene0003.jpg", "subset"), "empty");
    cr_assert_str_eq(listed_text("photos/scene0004.jpg", "subset"), "severe-occlusion");
    cr_assert_eq(estimated_photos(), 0);

    cr_assert_null(strstr(shell_ok("cit-tag >&2 && cit-status").out, "not yet tagged"));
    cr_assert_str_eq(shell_ok("cit-list").err, "");
}

Test(waiting, a_split_and_a_subset_filter_wait_only_for_their_photos)
{
    ingest_backlog();
    shell_ok("cit-list --subset clear --split test");
    cr_assert_eq(shell("cit-list --subset clear --class pear").status, 2);
    cr_assert_eq(estimated_photos(), 0);

    shell_ok("cp cit.db fresh.db && cit-split --ratio 1:0:0");
    cr_assert_eq(estimated_photos(), 2);
    const char *subset = listed_text(second, "subset");
    cr_assert_str_neq(subset, "null");
    assert_contains(shell_ok("cit-list --db fresh.db --paths --subset %s", subset).out, second);
}

Test(waiting, a_subset_from_a_folder_needs_no_estimate)
{
    ingest_backlog();
    shell_ok("mkdir photos/severe-overlap && mv photos/scene* photos/severe-overlap && "
             "cit-split --ratio 1:0:0");
    cr_assert_eq(count_listed("--subset severe-overlap"), 4);
    cr_assert_eq(estimated_photos(), 0);
}

Test(waiting, new_labels_and_a_new_estimator_withdraw_the_subset)
{
    ingest_backlog();
    shell_ok("cit-tag && cit-split --ratio 1:0:0");
    write_crowd("photos/scene0001.xml");
    assert_contains(shell_ok("cit-ingest && cit-status").out, "not yet tagged");
    cr_assert_str_eq(listed_text(first, "subset"), "null");
    cr_assert_str_neq(listed_text(second, "subset"), "null");

    query_number("UPDATE estimators SET estimator = 'older' WHERE kind = 'occlusion'");
    cr_assert_str_eq(listed_text(second, "subset"), "null");
    cr_assert(isnan(listed_number(second, 0, "occlusion")));
}
