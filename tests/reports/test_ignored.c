// Regions to ignore, from the label file to scores, exports and counts.
#include "count/ignored.h"
#include "tests/ingest/folder.h"
#include "tests/reports/scored.h"

TestSuite(ignored, .init = make_scored_dataset, .fini = sandbox_leave);

// Over the false detection, and over the ripe fruit.
#define REGIONS OBJECT("Ignore", 90, 0, 128, 40) OBJECT("ignore", 0, 0, 50, 50)
#define FRUIT OBJECT("ripe", 10, 10, 30, 30) OBJECT("unripe", 60, 60, 110, 110)
#define LISTED_REGIONS                                                                             \
    "\"ignored\": [{\"xmin\": 90, \"ymin\": 0, \"xmax\": 128, \"ymax\": 40}, {\"xmin\": 0, "       \
    "\"ymin\": 0, \"xmax\": 50, \"ymax\": 50}]"

Test(ignored, are_neither_fruit_nor_a_class)
{
    write_labels(1, REGIONS FRUIT);
    assert_contains(shell_ok("cit-ingest p >&2 && cit-list --json").out, LISTED_REGIONS);
    assert_photo("p/scene0001.jpg", "labelled", "ripe 10 10 30 30, unripe 60 60 110 110");
    cr_assert_eq(query_number("SELECT count(*) FROM classes"), 2);
    cr_assert_eq(query_number("SELECT max(overlap) > 0 FROM estimates"), 0);

    write_labels(1, OBJECT("ignore", 90, 0, 128, 41) FRUIT);
    assert_contains(shell_ok("cit-ingest p >&2 && cit-list --json").out, "\"ymax\": 41}]");
}

Test(ignored, another_name_is_pointed_out_and_can_be_renamed)
{
    write_labels(1, OBJECT("ignored", 90, 0, 128, 40) OBJECT("ignore", 0, 0, 50, 50) FRUIT);
    assert_contains(shell("cit-ingest p >&2 && cit-check").out, "--rename-class 'ignored=ignore'");
    assert_contains(shell_ok("cit-ingest --rename-class ignored=ignore >&2 && cit-list --json").out,
                    LISTED_REGIONS);
}

Test(ignored, excuse_false_detections_and_keep_labelled_fruit)
{
    for (int photo = 7; photo <= 12; photo++)
        write_labels(photo, REGIONS FRUIT);
    shell_ok("cit-split --from lists && " IMPORT);
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --conf 0.1 --json"));
    assert_near(number_at(scores, "recall"), 18.0 / 24);
    assert_near(number_at(scores, "precision"), 18.0 / (18 + 6));
    const Outcome errors = shell_ok("cit-report --conf 0.1 --errors --csv | sed -n 2p");
    assert_contains(errors.out, ",18,6,0,0,0,6,24,0");
    assert_contains(shell_ok("cit-eval").out, "6 photos with regions to ignore");
}

Test(ignored, come_back_from_voc_and_coco_and_yolo_says_that_it_loses_them)
{
    write_labels(1, FRUIT REGIONS);
    shell_ok("cit-split --from lists");
    for (const char *const *format = (const char *[]){"voc", "coco", NULL}; *format; format++) {
        const Outcome back = shell_ok("f=%s; cit-export --format $f --out $f >&2 && export "
                                      "CIT_DB=$f.db && cit-ingest $f >&2 && cit-list --json",
                                      *format);
        assert_contains(back.out, LISTED_REGIONS);
        cr_assert_null(strstr(back.out, "\"difficult\": true"));
    }
    cr_assert_str_eq(shell_ok("grep -c '\"iscrowd\":1' coco/annotations/*_train.json").out, "4\n");
    assert_contains(shell_ok("cit-export --format yolo --out yolo").err, "1 photo are lost");
    cr_assert_str_eq(shell_ok("wc -l <yolo/labels/train/scene0001.txt").out, "2\n");
    cr_assert_null(strstr(shell_ok("cat yolo/data.yaml").out, "ignore"));
}

// Of a false detection in a region, a fruit in one and its duplicate, and a fruit outside them.
static int left_of_four(const char *db)
{
    Detection items[] = {{{100, 0, 120, 20}, 0, 0.9},
                         {{10, 10, 30, 30}, 0, 0.8},
                         {{11, 10, 31, 30}, 1, 0.7},
                         {{80, 30, 100, 60}, 0, 0.6}};
    Detections found = {items, 4};
    Error error;
    g_autoptr(IgnoredRegions) regions = ignored_regions_open(db, NULL, &error);
    cr_assert(regions, "%s", error.message);
    cr_assert_eq(ignored_regions_drop(regions, "p/scene0001.jpg", 128, 128, &found) + found.count,
                 4);
    cr_assert_eq(items[found.count - 1].score, 0.6);
    return found.count;
}

Test(ignored, counts_follow_the_file_beside_the_photo_or_else_the_dataset)
{
    cr_assert_eq(left_of_four("cit.db"), 4);
    write_labels(1, REGIONS FRUIT);
    cr_assert_eq(left_of_four("none.db"), 2);
    cr_assert_eq(left_of_four("cit.db"), 2);
    shell_ok("mkdir labels && mv p/scene0001.xml labels && cit-ingest p --labels labels");
    cr_assert_eq(left_of_four("none.db"), 4);
    cr_assert_eq(left_of_four("cit.db"), 2);
    write_text("p/classes.txt", "ripe\nignore\n");
    write_text("p/scene0001.txt", "1 0.5 0.15 1 0.3\n");
    cr_assert_eq(left_of_four(NULL), 1);
}

Test(ignored, a_score_outlasts_a_save_that_drops_it)
{
    write_labels(1, REGIONS "<object><name>ripe</name><score>0.75</score><bndbox><xmin>10</xmin>"
                            "<ymin>10</ymin><xmax>30</xmax><ymax>30</ymax></bndbox></object>");
    assert_contains(shell_ok("cit-ingest p >&2 && cit-list --json").out, "\"score\": 0.75");
    write_labels(1, FRUIT);
    assert_contains(shell_ok("cit-ingest p >&2 && cit-list --json").out, "\"score\": 0.75");
}
