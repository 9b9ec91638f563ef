// Folders as people keep them: which labels go with which photo, and how they fit it.
#include "tests/ingest/folder.h"

#define ONE "ripe 20 10 60 50"
#define OTHER "unripe 70 60 110 100"

TestSuite(layouts, .init = sandbox_enter, .fini = sandbox_leave);

Test(layouts, beside_beats_mirrored_beats_the_stem)
{
    for (int i = 0; i < 4; i++)
        write_photo((const char *[]){"p/day1/a.jpg", "p/day2/a.jpg", "p/day3/a.jpg", "p/A.JPG"}[i],
                    (PatternView){.seed = i});
    write_voc_file("p/day1/a.xml", "160 120", "beside 1 1 9 9");
    write_voc_file("labels/day1/a.xml", "160 120", "stale 1 1 9 9");
    write_voc_file("labels/day2/a.XML", "160 120", "second 1 1 9 9");
    write_voc_file("labels/day3/a.jpg.xml", "160 120", "third 1 1 9 9");
    write_voc_file("labels/a.xml", "160 120", "flat 1 1 9 9");
    shell_ok("cit-ingest p --labels labels");
    assert_photo("p/day1/a.jpg", "labelled", "beside 1 1 9 9");
    assert_photo("p/day2/a.jpg", "labelled", "second 1 1 9 9");
    assert_photo("p/day3/a.jpg", "labelled", "third 1 1 9 9");
    assert_photo("p/A.JPG", "labelled", "flat 1 1 9 9");
    assert_contains(shell_ok("cit-check").out, "labels/day1/a.xml: not used");
}

Test(layouts, a_shared_file_goes_to_the_photo_that_its_size_or_folder_singles_out)
{
    write_photo("p/day1/a.jpg", (PatternView){.seed = 1});
    write_photo("p/day2/a.jpg", (PatternView){.seed = 2, .width = 200});
    write_voc_file("p/xml/a.xml", "200 120", ONE);
    write_photo("p/day1/b.jpg", (PatternView){.seed = 3});
    write_photo("p/day2/b.jpg", (PatternView){.seed = 4});
    write_text("p/xml/b.xml", "<annotation><folder>C:\\field\\day1</folder></annotation>");
    write_photo("p/day1/c.jpg", (PatternView){.seed = 5});
    write_photo("p/day2/c.jpg", (PatternView){.seed = 6, .width = 200});
    write_text("p/xml/c.xml", "<annotation><folder>day1</folder><size><width>200</width>"
                              "<height>120</height></size></annotation>");
    shell_ok("cit-ingest p");
    assert_photo("p/day1/a.jpg", "unlabelled", "");
    assert_photo("p/day2/a.jpg", "labelled", ONE);
    assert_photo("p/day1/b.jpg", "labelled", "");
    assert_photo("p/day2/b.jpg", "unlabelled", "");
    assert_photo("p/day1/c.jpg", "broken", "");
    assert_photo("p/day2/c.jpg", "broken", "");
}

Test(layouts, a_stale_file_does_not_pass_to_a_namesake)
{
    write_labelled("p/day1/a", 1, ONE);
    write_photo("p/day2/a.jpg", (PatternView){.seed = 2});
    write_text("flat/a.xml", "<annotation><folder>day1</folder></annotation>");
    write_voc_file("mirror/day1/a.xml", "160 120", OTHER);
    shell_ok("cit-ingest p --labels flat --labels mirror");
    assert_photo("p/day1/a.jpg", "labelled", ONE);
    assert_photo("p/day2/a.jpg", "unlabelled", "");
}

Test(layouts, two_files_that_disagree_break_the_photo_until_one_is_named)
{
    write_photo("p/images/a.jpg", (PatternView){0});
    write_voc_file("p/first/a.xml", "160 120", ONE);
    write_voc_file("p/second/a.xml", "160 120", OTHER);
    cr_assert_eq(shell("cit-ingest --strict p").status, 1);
    assert_photo("p/images/a.jpg", "broken", "");
    shell_ok("cit-ingest --strict --labels p/second");
    assert_photo("p/images/a.jpg", "labelled", OTHER);
}

Test(layouts, a_deleted_photo_does_not_leave_its_labels_to_a_namesake)
{
    write_labelled("p/day1/a", 1, ONE);
    write_photo("p/day2/a.jpg", (PatternView){.seed = 2});
    shell_ok("cit-ingest p && rm p/day1/a.jpg && cit-ingest");
    assert_photo("p/day2/a.jpg", "unlabelled", "");
}

Test(layouts, yolo_follows_its_class_list)
{
    write_photo("d/images/train/a.jpg", (PatternView){.seed = 1});
    write_photo("d/images/val/a.jpg", (PatternView){.seed = 2});
    write_text("d/labels/train/a.txt", "1 0.250000 0.250000 0.250000 0.333333\n");
    write_text("d/labels/val/a.txt", "");
    write_text("d/README.txt", "Apples.\n");
    write_text("d/data.yaml", "names: [unripe, ripe]\n");
    shell_ok("cit-ingest --strict d/images --labels d/labels");
    assert_photo("d/images/train/a.jpg", "labelled", ONE);
    assert_photo("d/images/val/a.jpg", "labelled", "");
    write_text("d/labels/train/classes.txt", "x\nlemon\n");
    shell_ok("cit-ingest --strict d");
    assert_photo("d/images/train/a.jpg", "labelled", "lemon 20 10 60 50");
}

static void write_coco_file(const char *path, const char *class_name)
{
    g_autofree char *text = g_strdup_printf(
        "{'images': [{'id': 1, 'file_name': 'a.jpg', 'width': 160, 'height': 120}], 'categories':"
        " [{'id': 5, 'name': '%s'}], 'annotations': [{'image_id': 1, 'category_id': 5,"
        " 'bbox': [20, 10, 40, 40]}]}",
        class_name);
    write_text(path, g_strdelimit(text, "'", '"'));
}

Test(layouts, coco_files_find_their_folders_and_yield_to_labelimg)
{
    write_photo("d/train2017/a.jpg", (PatternView){.seed = 1});
    write_photo("d/val2017/a.jpg", (PatternView){.seed = 2});
    write_photo("d/roboflow/a.jpg", (PatternView){.seed = 3});
    write_coco_file("d/annotations/instances_train2017.json", "ripe");
    write_coco_file("d/annotations/instances_val2017.json", "unripe");
    write_coco_file("d/roboflow/_annotations.coco.json", "lemon");
    shell_ok("cit-ingest --strict d");
    assert_photo("d/train2017/a.jpg", "labelled", ONE);
    assert_photo("d/val2017/a.jpg", "labelled", "unripe 20 10 60 50");
    assert_photo("d/roboflow/a.jpg", "labelled", "lemon 20 10 60 50");

    write_voc_file("d/roboflow/a.xml", "160 120", OTHER);
    shell_ok("truncate -s 90 d/annotations/instances_val2017.json && cit-ingest");
    assert_photo("d/roboflow/a.jpg", "labelled", OTHER);
    assert_photo("d/val2017/a.jpg", "broken", "");
}

#define ONE_IN_YOLO "0 0.25 0.25 0.25 0.333333\n"

Test(layouts, labels_that_lose_are_named_in_every_format_and_notes_are_not)
{
    write_labelled("p/a", 1, OTHER);
    write_labelled("p/b", 2, OTHER);
    write_labelled("p/c", 3, OTHER);
    write_text("p/a.txt", ONE_IN_YOLO);
    write_text("p/b.txt", "Taken after the rain.\n");
    write_text("p/c.txt", "");
    write_text("p/gone.txt", ONE_IN_YOLO);
    write_text("p/blank.txt", "");
    write_coco_file("p/all.json", "ripe");
    const char *said = shell_ok("cit-ingest p >&2 && cit-check --all").out;
    assert_photo("p/a.jpg", "labelled", OTHER);
    assert_contains(said, "p/a.txt: not used");
    assert_contains(said, "p/c.txt: not used");
    assert_contains(said, "p/all.json: not used for photos");
    assert_contains(said, "p/gone.txt: no photo has this name");
    cr_assert(!strstr(said, "b.txt") && !strstr(said, "blank.txt"), "%s", said);
}

Test(layouts, masks_exports_link_loops_and_pipes_are_no_photos)
{
    write_photo("p/JPEGImages/a.jpg", (PatternView){0});
    write_voc_file("p/Annotations/a.xml", "160 120", ONE);
    write_photo("p/SegmentationClass/a.png", (PatternView){.seed = 1});
    shell_ok("ln -s .. p/JPEGImages/up && mkfifo p/pipe.jpg && cit-ingest --strict p");
    shell_ok("cit-export --format voc --out p/export && cit-ingest --strict p");
    cr_assert_str_eq(shell_ok("cit-list --paths").out, "p/JPEGImages/a.jpg\n");
    shell_ok("cit-ingest --db again.db --strict p/export");
    assert_contains(shell_ok("cit-list --db again.db").out, "labelled");
}

Test(layouts, photos_named_one_by_one_bring_their_labels)
{
    write_labelled("p/a", 1, ONE);
    write_labelled("p/b", 2, OTHER);
    shell_ok("cit-ingest --strict p/a.jpg");
    assert_photo("p/a.jpg", "labelled", ONE);
    shell_ok("cit-ingest --strict p/* ./p/../p/");
    cr_assert_str_eq(shell_ok("cit-list --paths").out, "p/a.jpg\np/b.jpg\n");
}

Test(layouts, odd_names_stay_text)
{
    write_labelled("p/\xb3\xc9 'q\" \n--x", 1, "a\"\\;DROP 20 10 60 50");
    shell_ok("cit-ingest --strict p");
    g_autoptr(json_t) photo = parsed(shell_ok("cit-list --json"));
    cr_assert_str_eq(text_at(json_array_get(json_object_get(photo, "boxes"), 0), "class"),
                     "a\"\\;DROP");
}

Test(layouts, labels_that_cannot_be_this_photos_break_it)
{
    const char *cases[][3] = {
        {"120 160", ONE, "drawn on a picture of 120 x 160"},
        {"160 160", ONE, "drawn on a picture of 160 x 160"},
        {"160 120", ONE ", ripe 100 60 300 200", "box 2 (100, 60 to 300, 200)"},
        {"0 0", "ripe 163 10 170 50", "far outside"},
        {"160 120", "ripe 1e300 1 -1e300 9", "far outside"}};
    write_photo("p/a.jpg", (PatternView){0});
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_voc_file("p/a.xml", cases[i][0], cases[i][1]);
        assert_contains(shell_ok("cit-ingest p").err, cases[i][2]);
        assert_photo("p/a.jpg", "broken", "");
    }
    write_voc_file("p/a.xml", "160 120", ONE ", ripe 1 30 0 60");
    shell_ok("cit-ingest --strict");
    assert_photo("p/a.jpg", "labelled", ONE);
}

Test(layouts, fractions_of_the_photo_are_not_taken_for_pixels)
{
    write_labelled("p/a", 1, "ripe 0.2 0.1 0.4 0.5, ripe 0.8 0.8 1.01 1");
    assert_contains(shell_ok("cit-ingest p").err, "p/a.xml: the corners run from 0 to 1");
    assert_photo("p/a.jpg", "broken", NULL);
}

// The same fruit, at 10 5 30 20 on the upright 96 x 64 photo, as it lies in each stored picture.
static const char *const STORED[] = {
    NULL,           "r 10 5 30 20", "r 66 5 86 20",  "r 66 44 86 59", "r 10 44 30 59",
    "r 5 10 20 30", "r 5 66 20 86", "r 44 66 59 86", "r 44 10 59 30"};

static void write_turned(const char *folder, int orientation, bool as_stored)
{
    shell_ok("mkdir -p %s && cp '%s/orientation-%d.jpg' %s/%d.jpg", folder,
             source_path("tests/image/pictures"), orientation, folder, orientation);
    g_autofree char *path = g_strdup_printf("%s/%d.xml", folder, orientation);
    write_voc_file(path, as_stored && orientation >= 5 ? "64 96" : "96 64",
                   STORED[as_stored ? orientation : 1]);
}

Test(layouts, all_eight_orientations_in_both_frames_follow_their_folder)
{
    for (int orientation = 1; orientation <= 8; orientation++) {
        write_turned("p/old", orientation, true);
        write_turned("p/new", orientation, false);
    }
    shell_ok("cit-ingest --strict p");
    cr_assert_str_eq(shell_ok("cit-list --json | grep -c '\"xmin\": 10, \"ymin\": 5, \"xmax\": 30, "
                              "\"ymax\": 20'")
                         .out,
                     "16\n");
    cr_assert_null(strstr(shell_ok("cit-check").out, "--label-frame"));
}

Test(layouts, a_frame_that_nothing_shows_is_assumed_named_and_settled)
{
    write_turned("p", 3, true);
    shell_ok("cit-ingest p");
    assert_photo("p/3.jpg", "labelled", STORED[3]);
    assert_contains(shell_ok("cit-check").out, "p/3.xml: its photo has an EXIF rotation");
    shell_ok("cit-ingest p --label-frame stored && cit-ingest p && cit-check --strict");
    assert_photo("p/3.jpg", "labelled", STORED[1]);

    shell_ok("cit-ingest --label-frame auto");
    assert_photo("p/3.jpg", "labelled", STORED[3]);
    write_turned("p", 6, true);
    shell_ok("cit-ingest");
    assert_photo("p/3.jpg", "labelled", STORED[1]);
}
