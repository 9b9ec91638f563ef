// Which file a change goes to, and in which frame. A new dataset must read the same from it.
#include "tests/ingest/folder.h"
#include "tests/review/client.h"

#define ONE "ripe 20 10 60 50"
#define MOVED "ripe 24 12 60 50, ripe 1 2 9 11"

TestSuite(review_layouts, .init = sandbox_enter, .fini = sandbox_leave);

static void start(const char *arguments)
{
    shell_ok("cit-ingest %s", arguments);
    review_start();
}

// Stops the server, and checks that neither another ingest nor a new dataset sees other boxes.
static void assert_files_agree(const char *arguments)
{
    static const char list[] = "cit-list --json | sed 's/\"occlusion[^}]*//g; s/\"subset[^,]*//'";
    review_stop();
    const int64_t revisions = query_number("SELECT count(*) FROM revisions");
    const char *before = shell_ok("%s", list).out;
    shell_ok("find . -name '*.xml' -exec touch {} + && cit-ingest");
    cr_assert_eq(query_number("SELECT count(*) FROM revisions"), revisions);
    cr_assert_str_eq(shell_ok("rm cit.db && cit-ingest %s >log && %s", arguments, list).out,
                     before);
}

static const char *xml_files(void)
{
    return shell_ok("find . -name '*.xml' | sort | cut -c3- | xargs").out;
}

Test(review_layouts, a_labels_folder_is_edited_in_place_and_takes_new_files)
{
    write_photo("p/a.jpg", (PatternView){.seed = 1});
    write_photo("p/b.jpg", (PatternView){.seed = 2});
    write_photo("p/other/c.jpg", (PatternView){.seed = 3});
    write_voc_file("l/a.xml", "160 120", ONE);
    start("p --labels l");
    review_correct("p/a.jpg", MOVED, false);
    review_correct("p/b.jpg", ONE, false);
    review_correct("p/other/c.jpg", ONE, false);
    cr_assert_str_eq(xml_files(), "l/a.xml l/b.xml p/other/c.xml\n");
    assert_files_agree("p --labels l");
    assert_photo("p/a.jpg", "labelled", MOVED);
}

Test(review_layouts, a_yolo_file_stays_and_does_not_pass_to_a_namesake)
{
    write_photo("d/images/train/a.jpg", (PatternView){.seed = 1});
    write_photo("d/images/val/a.jpg", (PatternView){.seed = 2});
    write_text("d/labels/train/a.txt", "0 0.25 0.25 0.25 0.5\n");
    write_text("d/classes.txt", "ripe\n");
    start("d");
    g_autoptr(json_t) current = review_labels("d/images/train/a.jpg");
    labels_set_boxes(current, MOVED);
    review_save(current, 200);
    cr_assert_str_eq(xml_files(), "d/labels/train/a.xml\n");
    labels_set_boxes(current, "ripe 20 0 60 60");
    json_object_set_new(current, "restore", json_true());
    cr_assert_str_eq(text_at(review_save(current, 200), "file"), "d/labels/train/a.txt");
    review_correct("d/images/train/a.jpg", MOVED, false);
    assert_files_agree("d");
    assert_photo("d/images/train/a.jpg", "labelled", MOVED);
    assert_photo("d/images/val/a.jpg", "unlabelled", "");
    cr_assert_str_eq(shell_ok("cat d/labels/train/a.txt").out, "0 0.25 0.25 0.25 0.5\n");
}

Test(review_layouts, a_coco_file_stays_for_the_other_photos)
{
    write_photo("p/a.jpg", (PatternView){.seed = 1});
    write_photo("p/b.jpg", (PatternView){.seed = 2});
    write_text("p/all.json",
               "{\"images\": [{\"id\": 1, \"file_name\": \"a.jpg\"},"
               " {\"id\": 2, \"file_name\": \"b.jpg\"}],"
               " \"categories\": [{\"id\": 1, \"name\": \"ripe\"}], \"annotations\": ["
               "{\"image_id\": 1, \"category_id\": 1, \"bbox\": [20, 10, 40, 40]},"
               " {\"image_id\": 2, \"category_id\": 1, \"bbox\": [20, 10, 40, 40]}]}");
    start("p");
    review_correct("p/a.jpg", MOVED, false);
    g_autoptr(json_t) current = review_labels("p/b.jpg");
    shell_ok("sed -i 's/40]}]}/30]}]}/' p/all.json");
    review_save(current, 409);
    cr_assert_str_eq(xml_files(), "p/a.xml\n");
    assert_files_agree("p");
    assert_photo("p/a.jpg", "labelled", MOVED);
    assert_photo("p/b.jpg", "labelled", "ripe 20 10 60 40");
}

Test(review_layouts, labelme_cvat_and_csv_files_stay)
{
    const char *photos[] = {"p/a.jpg", "p/b.jpg", "p/c.jpg"};
    for (int i = 0; i < 3; i++)
        write_photo(photos[i], (PatternView){.seed = i});
    write_text("l/a.json", "{\"shapes\": [{\"label\": \"ripe\", \"points\": [[20, 10], [60, 50]]}],"
                           " \"imageData\": \"cGhvdG8=\"}");
    write_text("l/task.xml", "<annotations><image name='b.jpg'><box label='ripe' xtl='20' ytl='10'"
                             " xbr='60' ybr='50'/></image></annotations>");
    write_text("l/boxes.csv", "file,class,xmin,ymin,xmax,ymax\nc.jpg,ripe,20,10,60,50\n");
    start("p --labels l");
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    shell_ok("sed -i s/50/40/ l/a.json && cksum l/* >sums");
    review_save(current, 409);
    for (int i = 0; i < 3; i++)
        review_correct(photos[i], MOVED, false);
    cr_assert_str_eq(xml_files(), "l/a.xml l/task.xml p/b.xml p/c.xml\n");
    shell_ok("cksum l/a.json l/boxes.csv l/task.xml | cmp - sums");
    assert_files_agree("p --labels l");
    for (int i = 0; i < 3; i++)
        assert_photo(photos[i], "labelled", MOVED);
}

Test(review_layouts, copies_that_share_a_file_change_together)
{
    write_photo("p/train/a.jpg", (PatternView){.seed = 1});
    write_photo("p/val/a.jpg", (PatternView){.seed = 1});
    write_voc_file("p/Annotations/a.xml", "160 120", ONE);
    start("p");
    g_autoptr(json_t) copy = review_labels("p/val/a.jpg");
    cr_assert_eq(number_at(copy, "copies"), 1);
    review_correct("p/train/a.jpg", MOVED, false);
    cr_assert_eq(query_number("SELECT count(*) FROM photos JOIN boxes USING (revision_id)"), 4);
    review_save(copy, 409);
    assert_files_agree("p");
}

Test(review_layouts, a_copy_keeps_its_own_occlusion_until_another_is_given)
{
    write_photo("p/train/a.jpg", (PatternView){.seed = 1});
    write_photo("p/val/a.jpg", (PatternView){.seed = 1});
    write_voc_file("p/Annotations/a.xml", "160 120", ONE);
    shell_ok("cit-ingest p && cit-tag --set occlusion=0.4 p/val/a.jpg");
    review_start();
    g_autoptr(json_t) current = review_labels("p/train/a.jpg");
    labels_set_boxes(current, "ripe 100 10 140 50");
    json_t *box = json_array_get(json_object_get(current, "boxes"), 0);
    json_object_set_new(box, "shown", json_integer(0));
    review_save(current, 200);
    assert_contains(shell_ok("cit-list --json | grep p/val").out, "\"occlusion\": 0.4,");
    json_object_set_new(box, "occlusion", json_real(0.6));
    review_save(current, 200);
    assert_contains(shell_ok("cit-list --json | grep p/val").out, "\"occlusion\": 0.6,");
    review_stop();
}

Test(review_layouts, undoing_keeps_a_file_with_its_photo_though_a_namesake_has_come)
{
    write_photo("p/day1/a.jpg", (PatternView){.seed = 1});
    write_voc_file("p/labels/a.xml", "160 120", ONE);
    shell_ok("cit-ingest p");
    write_photo("p/day2/a.jpg", (PatternView){.seed = 2});
    start("p");
    g_autoptr(json_t) current = review_labels("p/day1/a.jpg");
    labels_set_boxes(current, MOVED);
    review_save(current, 200);
    labels_set_boxes(current, ONE);
    json_object_set_new(current, "restore", json_true());
    review_save(current, 200);
    assert_photo("p/day1/a.jpg", "labelled", ONE);
    assert_photo("p/day2/a.jpg", "unlabelled", "");
    review_stop();
}

Test(review_layouts, two_files_that_disagree_both_stay_when_the_photo_is_labelled_afresh)
{
    write_photo("p/photos/a.jpg", (PatternView){0});
    write_voc_file("p/first/a.xml", "160 120", ONE);
    write_voc_file("p/second/a.xml", "160 120", "ripe 1 1 9 9");
    const char *before = shell_ok("cat p/first/a.xml p/second/a.xml").out;
    start("p");
    g_autoptr(json_t) current = review_labels("p/photos/a.jpg");
    labels_set_boxes(current, MOVED);
    json_object_set_new(current, "replace", json_true());
    review_save(current, 200);
    cr_assert_str_eq(shell_ok("cat p/first/a.xml p/second/a.xml").out, before);
    assert_files_agree("p");
    assert_photo("p/photos/a.jpg", "in-progress", MOVED);
}

Test(review_layouts, a_file_that_different_photos_could_own_is_not_touched)
{
    write_photo("p/day1/a.jpg", (PatternView){.seed = 1});
    write_photo("p/day2/a.jpg", (PatternView){.seed = 2});
    write_voc_file("p/labels/a.xml", "160 120", ONE);
    write_photo("p/b.jpg", (PatternView){.seed = 3});
    write_photo("p/b.jpeg", (PatternView){.seed = 4});
    shell_ok("cp p/labels/a.xml before");
    start("p");
    g_autoptr(json_t) current = review_labels("p/day1/a.jpg");
    labels_set_boxes(current, MOVED);
    json_object_set_new(current, "replace", json_true());
    cr_assert_str_eq(text_at(review_save(current, 200), "file"), "p/day1/a.xml");
    shell_ok("cmp before p/labels/a.xml");

    review_correct("p/b.jpg", ONE, false);
    g_autoptr(json_t) namesake = review_labels("p/b.jpeg");
    assert_contains(text_at(review_save(namesake, 500), "error"), "a name of its own");
    assert_files_agree("p");
    assert_photo("p/b.jpg", "in-progress", ONE);
}

static void copy_turned(int orientation, const char *to)
{
    shell_ok("mkdir -p p && cp '%s/orientation-%d.jpg' %s", source_path("tests/image/pictures"),
             orientation, to);
}

Test(review_layouts, files_drawn_on_the_stored_picture_stay_in_that_frame)
{
    for (int orientation = 1; orientation <= 8; orientation++) {
        g_autofree char *photo = g_strdup_printf("p/%d.jpg", orientation);
        g_autofree char *xml = g_strdup_printf("p/%d.xml", orientation);
        copy_turned(orientation, photo);
        write_voc_file(xml, orientation >= 5 ? "64 96" : "96 64", "ripe 5 6 25 16");
    }
    copy_turned(6, "p/new.jpg");
    copy_turned(3, "p/untouched.jpg");
    write_voc_file("p/untouched.xml", "96 64", "ripe 6 4 26 14");
    start("p");
    for (int orientation = 1; orientation <= 8; orientation++) {
        g_autofree char *photo = g_strdup_printf("p/%d.jpg", orientation);
        review_correct(photo, MOVED, false);
        assert_photo(photo, "labelled", MOVED);
    }
    review_correct("p/new.jpg", MOVED, false);
    g_autoptr(json_t) current = review_labels("p/untouched.jpg");
    labels_set_boxes(current, MOVED);
    review_save(current, 200);
    labels_set_boxes(current, "ripe 70 50 90 60");
    json_object_set_new(current, "restore", json_true());
    review_save(current, 200);
    cr_assert_eq(query_number("SELECT count(*) FROM revisions"
                              " WHERE path = 'p/untouched.xml' AND NOT as_stored"),
                 0);
    assert_contains(shell_ok("cat p/6.xml").out, "<width>64</width>");
    assert_contains(shell_ok("cat p/6.xml").out, "<xmin>12</xmin><ymin>36</ymin>");
    assert_files_agree("p");
    assert_photo("p/untouched.jpg", "labelled", "ripe 70 50 90 60");
    assert_photo("p/new.jpg", "in-progress", MOVED);
}

Test(review_layouts, boxes_seen_in_the_page_do_not_turn_with_a_later_label_frame)
{
    copy_turned(3, "p/a.jpg");
    write_voc_file("p/a.xml", "96 64", ONE);
    start("p");
    review_correct("p/a.jpg", NULL, true);
    review_stop();
    shell_ok("cit-ingest --label-frame stored");
    assert_photo("p/a.jpg", "labelled", ONE);
}

Test(review_layouts, labels_drawn_on_a_larger_picture_take_the_photos_size)
{
    write_photo("p/a.jpg", (PatternView){0});
    write_voc_file("p/a.xml", "320 240", "ripe 40 20 120 100, ripe 2 4 18 22");
    start("p");
    review_correct("p/a.jpg", MOVED, false);
    assert_files_agree("p");
    assert_photo("p/a.jpg", "labelled", MOVED);
    assert_contains(shell_ok("cit-check").out, "No problems");
}

Test(review_layouts, every_awkward_file_that_is_read_can_be_corrected)
{
    shell_ok("mkdir p && cd '%s' && for case in *; do cp $case/photos/a.jpg $OLDPWD/p/$case.jpg && "
             "cp $case/photos/a.xml $OLDPWD/p/$case.xml; done; true",
             source_path("tests/awkward"));
    start("p");
    g_auto(GStrv) paths = g_strsplit(shell_ok("cit-list --paths --state labelled").out, "\n", 0);
    cr_assert_gt(g_strv_length(paths), 15);
    for (char **path = paths; **path; path++)
        review_correct(*path, MOVED, true);
    cr_assert_eq(query_number("SELECT count(*) FROM photos JOIN boxes USING (revision_id)"
                              " WHERE xmin = 24 AND ymin = 12"),
                 g_strv_length(paths) - 1);
    assert_files_agree("p");
    assert_contains(shell_ok("cat p/gbk-declared.xml").out, "encoding=\"UTF-8\"");
}
