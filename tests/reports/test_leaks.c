// Leaks and copies, as every form of a report shows them.
#include "tests/ingest/folder.h"
#include "tests/reports/scored.h"

// Photos 7 to 9 of test share a tree with train, and the detector finds all of their fruit.
static void make_leaky_run(void)
{
    make_scored_dataset();
    write_labels(7, OBJECT("ripe", 10, 10, 30, 30));
    write_labels(9, OBJECT("ripe", 10, 10, 30, 30));
    shell_ok("mkdir p/tree && mv p/scene000[1789].* p/tree && for i in 2 3 4 5 6; do mkdir p/$i"
             " && mv p/scene000$i.* p/$i; done && for i in $(seq 10 18); do mkdir p/$i"
             " && mv p/scene00$i.* p/$i; done && sed -i 's/C:..data..//g' truth.json"
             " && cit-split --from lists --group-by folder && " IMPORT);
}

TestSuite(leaks, .init = make_leaky_run, .fini = sandbox_leave);

Test(leaks, every_form_counts_them_and_scores_the_rest)
{
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --json"));
    assert_near(number_at(scores, "grouped_with_train"), 3);
    assert_near(number_at(scores, "photos"), 12);
    assert_near(number_at(scores, "recall"), 18.0 / 22);
    const json_t *rest = json_object_get(scores, "ungrouped");
    assert_near(number_at(rest, "photos"), 9);
    assert_near(number_at(rest, "recall"), 14.0 / 18);
    assert_near(number_at(rest, "map50"), (1 + 56.0 / 101) / 2);

    const char *text = shell_ok("cit-report --by-occlusion --errors --html r.html").out;
    assert_contains(text, "Leaking: 3 photos in a group with train");
    assert_contains(text, "On the 9 photos in no group with train: mAP50 77.7");
    assert_contains(text, "each fruit is, without the photos in a group with train");
    assert_contains(text, "\nungrouped ");
    assert_contains(shell_ok("cat r.html").out, "rules; 3 photos in a group with train");
    const char *latex = shell_ok("cit-report --latex").out;
    assert_contains(latex, "rules; 3 photos in a group with train");
    assert_contains(latex, "no group with train: mAP50 77.7");
    const char *csv = shell_ok("cit-report --by folder --csv").out;
    assert_contains(csv, ",coco,3,1.00000000,0.77777778,0.77722772,");
    assert_contains(csv, ",coco,3,,,,,300,"); // the tree's folder has no other photo
}

Test(leaks, a_comparison_has_them_too)
{
    shell_ok("sed -i s/0.59/0.5/g found.json && " IMPORT "2");
    g_autoptr(json_t) compared = parsed(shell_ok("cit-report --compare other other2 --json"));
    const json_t *row = json_array_get(json_object_get(compared, "rows"), 1);
    assert_near(number_at(row, "grouped_with_train"), 3);
    assert_near(number_at(json_object_get(row, "ungrouped"), "map50"), (1 + 56.0 / 101) / 2);
    assert_contains(shell_ok("cit-report --compare other other2").out,
                    "Differences on all photos, without the photos in a group with train");
    assert_contains(shell_ok("cit-report --compare other other2 --csv").out, ",3,0.77722772,");
}

TestSuite(own_split, .init = sandbox_enter, .fini = sandbox_leave);

// Perfect results for photos of write_labelled() with this box.
#define BOX "ripe 20 10 60 50"
#define SCORE_ALL                                                                                  \
    "mkdir y && for f in p/*.xml; do echo 0 0.25 0.25 0.25 0.333 0.9 >y/$(basename $f .xml).txt;"  \
    " done && cit-eval --detections y --json"

Test(own_split, that_parts_each_photos_tiles_stands_and_is_counted)
{
    enum { TREES = 24 };
    g_autoptr(GString) split = g_string_new("photo,split\n");
    for (int i = 0; i < 3 * TREES; i++) {
        g_autofree char *stem = g_strdup_printf("p/tree%d_%d", i / 3, i % 3),
                        *photo = g_strconcat(stem, ".jpg", NULL),
                        *labels = g_strconcat(stem, ".xml", NULL);
        write_photo(photo, (PatternView){.seed = 1 + i / 3, .pan = 0.5 * (i % 3)});
        write_voc_file(labels, "160 120", BOX);
        g_string_append_printf(split, "%s,%s\n", photo, i % 3 == 1 ? "test" : "train");
    }
    write_text("split.csv", split->str);
    shell_ok("cit-ingest p && cit-split --from split.csv");
    g_autoptr(json_t) scores = parsed(shell_ok(SCORE_ALL));
    assert_near(number_at(scores, "grouped_with_train"), TREES);
    assert_near(number_at(scores, "photos"), TREES);
    assert_contains(shell_ok("cit-eval").out, "there is no score without them");

    shell_ok("sed -i /_2.jpg/s/train/test/ split.csv && cit-split --new --from split.csv "
             "--group-by none");
    g_autoptr(json_t) tiles = parsed(shell_ok("rm -r y && " SCORE_ALL " --name again"));
    assert_near(number_at(tiles, "photos"), 2 * TREES);
    assert_near(number_at(tiles, "groups"), TREES);
}

Test(own_split, copies_within_a_part_count_once)
{
    write_labelled("p/a", 1, BOX);
    write_labelled("p/b", 2, BOX ", ripe 100 60 140 100");
    write_photo("p/a-small.jpg", (PatternView){.seed = 1, .width = 80, .height = 60});
    write_voc_file("p/a-small.xml", "80 60", "ripe 10 5 30 25");
    shell_ok("cp p/a.jpg p/twin.jpg && cp p/a.xml p/twin.xml && cit-ingest p");
    g_autoptr(json_t) scores = parsed(shell_ok(SCORE_ALL));
    assert_near(number_at(scores, "repeated"), 2);
    assert_near(number_at(scores, "recall"), 2.0 / 3);
    cr_assert(isnan(number_at(scores, "ap_small")), "the small copy is the one left out");

    g_autoptr(json_t) from_store = parsed(shell_ok("cit-eval --json"));
    assert_near(number_at(from_store, "repeated"), 2);
    write_photo("p/a-small.jpg", (PatternView){.seed = 3, .width = 80, .height = 60});
    g_autoptr(json_t) changed = parsed(shell_ok("rm -r y && " SCORE_ALL " --name again"));
    assert_near(number_at(changed, "repeated"), 1);
}

Test(own_split, takes_in_newly_labelled_photos)
{
    write_labelled("p/a", 1, BOX);
    write_labelled("p/b", 2, BOX);
    write_text("split.csv", "photo,split\na,train\nb,test\n");
    shell_ok("cit-ingest p && cit-split --from split.csv");
    for (int i = 3; i <= 8; i++) {
        g_autofree char *stem = g_strdup_printf("p/%c", 'a' + i);
        write_labelled(stem, i, BOX);
    }
    g_autoptr(json_t) scores = parsed(shell_ok(SCORE_ALL));
    assert_near(number_at(scores, "photos"), 4);
}
