#include "tests/support/listing.h"

static void set_up(void)
{
    sandbox_enter();
    ingest_scenes(20);
}

TestSuite(split, .init = set_up, .fini = sandbox_leave);

static void assert_sizes(int train, int val, int test)
{
    cr_assert_eq(count_listed("--split train"), train);
    cr_assert_eq(count_listed("--split val"), val);
    cr_assert_eq(count_listed("--split test"), test);
}

Test(split, ratios_and_counts_are_met_as_people_type_them)
{
    assert_contains(shell_ok("cit-split").out, "too few to support a conclusion");
    assert_sizes(14, 4, 2);
    assert_contains(shell_ok("cit-split --ratio '0,7 / 0,2 / 0,1'").out, "unchanged");
    shell_ok("cit-split --new --ratio 80%%:20%%");
    assert_sizes(16, 4, 0);
    assert_contains(shell_ok("cit-split --new --counts 9:5:3 && cit-split").out,
                    "3 labelled photos beyond");
    assert_sizes(9, 5, 3);
    assert_contains(shell("cit-split --new --counts 20:1:1").err, "only 20 are labelled");
    cr_assert_eq(shell("cit-split --ratio 7").status, 2);
    cr_assert_eq(shell("cit-split --ratio 7:2:1 --counts 1:1:1").status, 2);
}

Test(split, other_settings_need_new_and_a_refusal_changes_nothing)
{
    shell_ok("cit-split --seed 3");
    json_auto_t *before = listing("");
    static const char *const others[] = {"--ratio 8:1:1", "--seed 4", "--folds 3",
                                         "--group-by none", "--counts 14:4:2"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_contains(shell("cit-split %s", others[i]).err, "add --new");
    assert_contains(shell("cit-split --new --group-by folder").err, "would leave a part empty");
    json_auto_t *after = listing("");
    cr_assert(json_equal(before, after));
}

Test(split, names_and_the_order_of_ingest_do_not_matter)
{
    shell_ok("mkdir b && for n in $(seq -w 20); do for e in jpg xml; do "
             "cp photos/scene00$n.$e b/$(echo $n | rev).$e; done; done");
    shell_ok("cit-split && cit-ingest --db b.db b && cit-split --db b.db");
    json_auto_t *a = listing(""), *b = listing("--db b.db");
    for (int n = 1; n <= 20; n++) {
        g_autofree char *in_a = g_strdup_printf("photos/scene%04d.jpg", n);
        g_autofree char *in_b = g_strdup_printf("b/%d%d.jpg", n % 10, n / 10);
        cr_assert(json_equal(json_object_get(json_object_get(a, in_a), "split"),
                             json_object_get(json_object_get(b, in_b), "split")));
    }
}

Test(split, new_photos_are_added_and_old_ones_never_move)
{
    shell_ok("cit-split");
    json_auto_t *before = listing("");
    shell_ok("cit-synth more --count 10 --size 96 --seed 2 && cit-ingest more");
    assert_contains(shell_ok("cit-split").out, "with 10 new photos");
    assert_sizes(21, 6, 3);
    json_auto_t *after = listing("--tag folder=photos");
    cr_assert(json_equal(before, after));
}

Test(split, a_new_photo_follows_its_group_and_one_between_two_parts_is_left_out)
{
    write_text("lists/train.txt", "scene0001\nscene0003\n");
    write_text("lists/test.txt", "scene0002\n");
    shell_ok("cit-split --from lists --group-by '^scene[0-9]+'");
    shell_ok("for e in jpg xml; do cp photos/scene0002.$e photos/copy.$e; "
             "cp photos/scene0001.$e photos/x.$e; done");
    shell_ok("cit-split");
    cr_assert_str_eq(listed_text("photos/copy.jpg", "split"), "test");
    cr_assert_str_eq(listed_text("photos/x.jpg", "split"), "train");
    shell_ok("for e in jpg xml; do cp photos/scene0003.$e photos/scene0002b.$e; done");
    assert_contains(shell_ok("cit-split").err, "photos/scene0002b.jpg is left out");
    assert_sizes(3, 0, 2);
}

Test(split, resized_copies_take_the_parts_of_originals_that_are_gone)
{
    shell_ok("cit-split && cit-export --format voc --size 112 --out small");
    shell_ok("mv photos away && cit-ingest small && cit-split");
    for (int n = 1; n <= 20; n++) {
        g_autofree char *gone = g_strdup_printf("photos/scene%04d.jpg", n);
        g_autofree char *copy = g_strdup_printf("small/JPEGImages/scene%04d.jpg", n);
        cr_assert_str_eq(listed_text(copy, "split"), listed_text(gone, "split"));
    }
}

Test(split, trainval_stands_in_for_a_train_list)
{
    write_text("lists/trainval.txt", "scene0001\nscene0002\nscene0003\n");
    write_text("lists/test.txt", "scene0004\n");
    shell_ok("cit-split --from lists");
    assert_sizes(3, 0, 1);
    write_text("lists/val.txt", "scene0002\n");
    cr_assert_not(strstr(shell_ok("cit-split --new --from lists").err, "Leak"));
    assert_sizes(2, 1, 1);
    write_text("lists/train.txt", "scene0001\n");
    shell_ok("cit-split --new --from lists");
    assert_sizes(1, 1, 1);
}

Test(split, lost_labels_and_an_empty_train_list_are_pointed_out)
{
    shell_ok("cit-split && rm photos/scene000[12].xml && cit-ingest");
    assert_contains(shell_ok("cit-split").err, "lost their labels or are broken, and left out: 2.");
    write_text("lists/train.txt", "");
    write_text("lists/test.txt", "scene0004\n");
    assert_contains(shell_ok("cit-split --new --from lists").err, "no labelled photo for train");
}

Test(split, folds_are_even_and_spare_the_test_part)
{
    assert_contains(shell_ok("cit-split --folds 3").out, "Folds of train and val: 6, 6, 6 photos");
    shell_ok("for k in 1 2 3; do cit-export --format voc --fold $k --out f$k; done");
    cr_assert_str_eq(
        shell_ok("cat f?/ImageSets/Main/val.txt f?/ImageSets/Main/test.txt | sort -u | wc -l").out,
        "20\n");
    shell_ok("cmp f1/ImageSets/Main/test.txt f3/ImageSets/Main/test.txt");
    assert_contains(shell("cit-export --format voc --fold 4 --out f").err, "has 3 folds");
    assert_contains(shell("cit-split --new --folds 19").err, "cannot fill every fold");
}

Test(split, lists_are_taken_as_notepad_and_spreadsheets_save_them)
{
    write_text("lists/Train.TXT",
               "\ufeffscene0001\r\n\r\n# later\r\n SCENE0002.JPG \r\nD:\\x\\scene0003.jpg");
    write_text("lists/valid.csv", "Photo;Note\n\"scene0004\";a\n;\nscene0005,,\nscene9999\n");
    write_text("plain", "./photos/scene0006.jpg\r\nscene0001\r\n");
    const Outcome outcome =
        shell_ok("iconv -t UTF-16 plain >lists/test.txt.txt && cit-split --from lists");
    assert_contains(outcome.err, "'scene9999' in val is skipped");
    assert_contains(outcome.err, "scene0001.jpg is listed in both train and test");
    assert_contains(shell_ok("cit-split").out, "14 labelled photos that your split does not name");
    assert_sizes(3, 2, 1);
    assert_contains(shell_ok("cit-split --from lists").out, "unchanged");
    assert_contains(shell("rm lists/valid.csv; cit-split --from lists").err, "add --new");

    write_text("split.csv", "image;Split\nscene0001;Training\nscene0002;test\nscene0003;\n");
    assert_contains(shell("cit-split --from split.csv").err, "add --new");
    shell_ok("cit-split --new --from split.csv");
    assert_sizes(1, 0, 1);
}

Test(split, folders_are_taken_as_given_and_their_leaks_reported)
{
    shell_ok(
        "mkdir -p own/train/images own/valid/images && cp photos/scene000[123].* own/train/images "
        "&& cp photos/scene000[34].* own/valid/images && rm cit.db && cit-ingest own");
    const Outcome outcome = shell_ok("cit-split --from own");
    assert_contains(outcome.out, "own/valid/images/scene0003.jpg (val) is a copy of own/train/");
    assert_sizes(3, 2, 0);
    cr_assert_eq(shell("cit-split --strict").status, 1);
    assert_contains(shell_ok("cit-split --new --ratio 1:1").err,
                    "To follow them: `cit-split --new --from own");
}
