// Datasets labelled in LabelMe, CVAT, Label Studio and spreadsheets, and YOLO's lists of classes.
#include "tests/ingest/folder.h"

#define ONE "ripe 20 10 60 50"
#define OTHER "unripe 70 60 110 100"
#define TABLE "filename,class,xmin,ymin,xmax,ymax\n"
#define YOLO(number) #number " 0.25 0.25 0.25 0.333333\n"

TestSuite(label_sources, .init = sandbox_enter, .fini = sandbox_leave);

static void write_photos(const char *folder, const char *letters)
{
    for (; *letters; letters++) {
        g_autofree char *path = g_strdup_printf("%s/%c.jpg", folder, *letters);
        write_photo(path, (PatternView){.seed = (int)(g_str_hash(path) % 1000)});
    }
}

// Single quotes stand for double ones.
static void write_quoted(const char *path, const char *text)
{
    g_autofree char *copy = g_strdelimit(g_strdup(text), "'", '"');
    write_text(path, copy);
}

#define LABELME                                                                                    \
    "{'shapes': [{'label': 'ripe', 'shape_type': 'circle', 'points': [[40, 30], [40, 50]]}],"      \
    " 'imageData': 'cGhvdG8=', 'imageWidth': 160, 'imageHeight': 120}"
#define CVAT(name)                                                                                 \
    "<annotations><version>1.1</version><image name='" name "' width='160' height='120'>"          \
    "<box label='ripe' xtl='20' ytl='10' xbr='60' ybr='50'/></image></annotations>"

Test(label_sources, each_format_finds_its_photo_and_breaks_it_when_damaged)
{
    write_photos("p/images", "abcde");
    write_photo("p/images/f.v2.jpg", (PatternView){.seed = 1});
    write_quoted("p/json/a.json", LABELME);
    write_quoted("p/task.xml", CVAT("b.jpg"));
    write_quoted("p/cvat/c.xml", CVAT("c.jpg"));
    write_text("p/circles/d.csv", "#item,c-x,c-y,radius,label\n0,40,30,20,ripe\n");
    write_text("p/circles/e.csv", "#item,c-x,c-y,radius,label\n");
    write_text("p/shares.tsv", "image_id\tlabel\txmin\tymin\txmax\tymax\twidth\theight\n"
                               "f.v2\tripe\t0.125\t0.0833333\t0.375\t0.4166667\t320\t240\n");
    write_quoted("p/images/b.json", "{'imagePath': 'b.jpg', 'exposure': 2}");
    write_text("p/weather.csv", "day,rain\n1,2\n");
    shell_ok("cit-ingest --strict p && cit-export --format coco --out e");
    const char *photos[] = {"p/images/a.jpg", "p/images/b.jpg", "p/images/c.jpg", "p/images/d.jpg",
                            "p/images/f.v2.jpg"};
    for (size_t i = 0; i < G_N_ELEMENTS(photos); i++)
        assert_photo(photos[i], "labelled", ONE);
    assert_photo("p/images/e.jpg", "labelled", "");
    cr_assert_eq(query_number("SELECT count(*) FROM originals WHERE instr(bytes, 'cGhv')"), 0);
    cr_assert_str_eq(shell_ok("cat e/annotations/* | grep -c '20,10,40,40'").out, "5\n");

    shell_ok("truncate -s -9 p/json/a.json p/task.xml p/circles/d.csv && cit-ingest");
    assert_photo("p/images/a.jpg", "broken", "");
    assert_photo("p/images/b.jpg", "broken", "");
    assert_photo("p/images/d.jpg", "broken", "");
}

Test(label_sources, a_table_yields_to_label_files_unless_it_is_named)
{
    write_photos("p", "abc");
    write_voc_file("l/a.xml", "160 120", OTHER);
    write_text("p/boxes.csv", TABLE "a.jpg,ripe,20,10,60,50\nb.jpg,ripe,20,10,60,50\n");
    shell_ok("cit-ingest --strict p --labels l");
    assert_photo("p/a.jpg", "labelled", OTHER);
    assert_photo("p/b.jpg", "labelled", ONE);
    assert_photo("p/c.jpg", "unlabelled", "");
    assert_contains(shell_ok("cit-check").out, "p/boxes.csv: not used");
    shell_ok("cit-ingest --labels p/boxes.csv");
    assert_photo("p/a.jpg", "labelled", ONE);
}

Test(label_sources, a_file_that_no_longer_lists_its_photos_is_named)
{
    write_photos("p", "a");
    write_text("p/log.csv", "");
    for (const char **text = (const char *[]){"", "\n", TABLE, "day,rain\n1,2\n", NULL}; *text;
         text++) {
        write_text("p/boxes.csv", TABLE "a.jpg,ripe,20,10,60,50\n");
        shell_ok("cit-ingest --strict p");
        write_text("p/boxes.csv", *text);
        assert_contains(shell_ok("cit-ingest && touch p/log.csv && cit-check").out, "p/boxes.csv");
        assert_photo("p/a.jpg", "broken", "");
    }
    shell_ok("rm p/boxes.csv && cit-ingest --strict");
    assert_photo("p/a.jpg", "unlabelled", "");
}

#define SHAPE(more) "{'label': 'ripe', 'shape_type': 'rectangle', " more "}"
#define SCORED(score) SHAPE("'points': [[20, 10], [60, 50]], 'score': " score)
#define CVAT_IMAGE(name, source)                                                                   \
    "<image name='" name "'><box label='ripe' source='" source "' xtl='20' ytl='10' xbr='60'"      \
    " ybr='50'/></image>"
#define COCO(name, score)                                                                          \
    "{'images': [{'id': 1, 'file_name': '" name "'}], 'categories': [{'id': 1, 'name': 'ripe'}],"  \
    " 'annotations': [{'image_id': 1, 'category_id': 1, 'bbox': [20, 10, 40, 40], 'score': " score \
    "}]}"

Test(label_sources, boxes_that_another_tools_detector_drew_are_a_pre_label_until_accepted)
{
    write_photos("model", "abcdef");
    write_quoted("model/a.json", "{'checked': false, 'shapes': [" SCORED("0.9") "]}");
    write_quoted("model/b.json",
                 "{'shapes': [" SHAPE("'points': [[20, 10], [60, 50]], 'description':"
                                      " '{\\'score\\': 0.4, \\'text\\': \\'ripe\\'}'") "]}");
    write_quoted("model/task.xml", "<annotations><version>1.1</version>" CVAT_IMAGE(
                                       "c.jpg", "auto") "<image name='d.jpg'/></annotations>");
    write_quoted("model/coco.json", COCO("e.jpg", "0.7"));
    write_voc_file("model/f.xml", "160 120", ONE);
    shell_ok("sed -i 's|<bndbox>|<confidence>0.8</confidence>&|' model/f.xml");
    write_photos("person", "ghijk");
    write_quoted("person/g.json", "{'checked': true, 'shapes': [" SCORED("0.9") "]}");
    write_quoted("person/h.json", "{'shapes': [" SCORED("0.9") "," SHAPE(
                                      "'points': [[1, 1], [9, 9]], 'score': null") "]}");
    write_quoted("person/task.xml",
                 "<annotations><version>1.1</version>" CVAT_IMAGE(
                     "i.jpg", "semi-auto") "<image name='j.jpg'/></annotations>");
    write_quoted("person/coco.json", COCO("k.jpg", "1.0"));
    shell_ok("cit-ingest --strict model person && cp -r model before");
    const char *count = "cit-list --paths --state labelled | cut -d/ -f1 | uniq -c | xargs";
    cr_assert_str_eq(shell_ok("%s", count).out, "5 person\n");
    shell_ok("cit-prelabel model --device cpu && diff -r before model");
    shell_ok("cit-prelabel --accept model && touch model/* && cit-ingest");
    cr_assert_str_eq(shell_ok("%s", count).out, "6 model 5 person\n");
}

Test(label_sources, tables_find_the_folder_that_they_are_named_after)
{
    write_photos("p/train", "a");
    write_photos("p/test", "a");
    write_text("p/train_labels.csv", TABLE "a.jpg,ripe,20,10,60,50\n");
    write_text("p/test_labels.csv", TABLE "a.jpg,unripe,70,60,110,100\n");
    shell_ok("cit-ingest --strict p");
    assert_photo("p/train/a.jpg", "labelled", ONE);
    assert_photo("p/test/a.jpg", "labelled", OTHER);
}

Test(label_sources, a_table_of_hidden_fractions_labels_nothing_unless_it_is_named)
{
    write_photos("p", "a");
    write_text("p/shares.csv", "photo,class,xmin,ymin,xmax,ymax,occlusion\na,ripe,20,10,60,50,70%");
    assert_contains(shell_ok("cit-ingest --strict p && cit-check").out, "p/shares.csv: not used");
    assert_photo("p/a.jpg", "unlabelled", "");
    assert_contains(shell_ok("cit-ingest --labels p/shares.csv && cit-list --json").out,
                    "\"occlusion\": 0.7");
}

Test(label_sources, a_pre_label_neither_replaces_nor_hides_them)
{
    write_photos("p", "abcd");
    write_quoted("p/a.json", LABELME);
    shell_ok("cit-ingest p && cit-prelabel && test ! -e p/a.xml && test -e p/b.xml");
    write_quoted("p/b.json", LABELME);
    write_quoted("p/l/annotations.xml", CVAT("c.jpg"));
    write_text("p/l/boxes.csv", TABLE "d.jpg,ripe,20,10,60,50\n");
    shell_ok("cit-ingest --strict");
    for (const char *const *path = (const char *[]){"p/a.jpg", "p/b.jpg", "p/c.jpg", "p/d.jpg", 0};
         *path; path++)
        assert_photo(*path, "labelled", ONE);
}

Test(label_sources, label_studios_outlines_are_scaled_to_the_upright_photo)
{
    shell_ok("mkdir p && cp '%s' p/a.jpg", source_path("tests/image/pictures/orientation-6.jpg"));
    write_quoted("p/result.json",
                 "{'images': [{'id': 0, 'file_name': 'a.jpg', 'width': 64, 'height': 96}],"
                 " 'categories': [{'id': 0, 'name': 'r'}], 'annotations': ["
                 "{'image_id': 0, 'category_id': 0, 'bbox': [70, 5, 20, 15], 'segmentation': []},"
                 "{'image_id': 0, 'category_id': 0, 'bbox': [16, 24, 16, 24],"
                 " 'segmentation': [[16, 24, 32, 24, 32, 48]]}],"
                 " 'info': {'contributor': 'Label Studio'}}");
    shell_ok("cit-ingest --strict p");
    assert_photo("p/a.jpg", "labelled", "r 70 5 90 20, r 24 16 48 32");
}

Test(label_sources, a_whole_fruit_at_the_edge_is_cut_and_a_turned_photo_is_named)
{
    write_labelled("p/a", 1, "ripe 145 30 205 90");
    write_labelled("p/b", 2, "ripe 10 20 50 60, ripe 60 110 100 150");
    write_labelled("p/c", 3, "ripe 60 90 110 140");
    assert_contains(shell_ok("cit-ingest p").err, "would fit only if it were turned");
    assert_photo("p/a.jpg", "labelled", "ripe 145 30 160 90");
    assert_photo("p/b.jpg", "broken", "");
    assert_photo("p/c.jpg", "labelled", "ripe 60 90 110 120");
    const char *said = shell_ok("cit-check").out;
    assert_contains(said, "p/c.xml: a box was cut");
    cr_assert_null(strstr(said, "a.xml"));
}

// Round fruit of 24 px on a photo of this size.
static void write_yolo_fruit(const char *path, double width, double height)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int i = 0; i < 6; i++)
        g_string_append_printf(lines, "0 %f %f %f %f\n", 0.2 + 0.12 * i, 0.3 + 0.4 * (i % 2),
                               24 / width, 24 / height);
    write_text(path, lines->str);
}

Test(label_sources, yolo_boxes_of_a_turned_photo_show_by_their_shape)
{
    write_photos("p", "abc");
    write_text("p/classes.txt", "ripe\n");
    write_yolo_fruit("p/a.txt", 160, 120);
    write_yolo_fruit("p/b.txt", 160, 120);
    write_yolo_fruit("p/c.txt", 120, 160);
    const char *said = shell_ok("cit-ingest p && cit-check").out;
    assert_contains(said, "only if p/c.jpg were turned");
    cr_assert(!strstr(said, "a.txt") && !strstr(said, "b.txt"), "%s", said);
}

Test(label_sources, a_set_of_empty_label_files_is_named)
{
    write_photos("p", "ab");
    assert_contains(shell_ok("touch p/a.txt p/b.txt && cit-ingest p && cit-check").out,
                    "p: the labels of all its 2 photos are empty");
    write_labelled("q/z", 1, ONE);
    shell_ok("cit-ingest q && cit-check --strict");
    write_photos("p", "cde");
    assert_contains(shell_ok("touch p/c.txt p/d.txt p/e.txt && cit-ingest && cit-check").out,
                    "all its 5 photos are empty");
}

static void ingest_yolo(const char *classes, const char *a, const char *b)
{
    write_photos("p", "ab");
    write_text("p/classes.txt", classes);
    write_text("p/a.txt", a);
    write_text("p/b.txt", b);
    shell_ok("cit-ingest p");
}

static void assert_classes(const char *a, const char *b)
{
    g_autofree char *wanted = g_strdup_printf("%s %s\n", a, b);
    const char *seen =
        shell_ok("cit-list --json | grep -o '\"class\": \"[a-z]*' | cut -c11- | xargs").out;
    cr_assert_str_eq(seen, wanted, "%s, not %s", seen, wanted);
}

Test(label_sources, a_pose_that_could_be_an_outline_goes_by_the_files_beside_it)
{
    write_photos("p", "abc");
    write_text("p/classes.txt", "ripe\n");
    write_text("p/a.txt", "0 0.25 0.25 0.25 0.333333 0.24 0.1 0.26 0.4\n");
    write_text("p/b.txt", "0 0.8 0.8 0.1 0.1 0.8 0.76 0.8 0.84\n");
    write_text("p/c.txt", "0 0.7 0.5 0.1 0.1 0.7 0.46 0.7 0.54\n");
    shell_ok("cit-ingest --strict p");
    assert_photo("p/a.jpg", "labelled", ONE);
}

Test(label_sources, a_deleted_object_is_no_fruit)
{
    write_photos("p", "a");
    write_voc_file("p/a.xml", "160 120", OTHER ", " ONE);
    shell_ok("sed -i 's|unripe</name>|&<deleted>1</deleted>|' p/a.xml && cit-ingest p");
    assert_photo("p/a.jpg", "labelled", ONE);
}

Test(label_sources, a_blank_line_has_a_number_unless_a_box_has_that_number)
{
    ingest_yolo("ripe\n\nunripe\n\nrotten\n", YOLO(0), YOLO(2));
    assert_classes("ripe", "unripe");
    ingest_yolo("ripe\n\nunripe\n\nrotten\n", YOLO(1), YOLO(2));
    assert_classes("unripe", "rotten");
}

Test(label_sources, classes_counted_from_one_break_the_set_until_the_list_is_mended)
{
    ingest_yolo("ripe\nunripe\n", YOLO(1), "");
    ingest_yolo("ripe\nunripe\n", YOLO(1), YOLO(2));
    assert_photo("p/a.jpg", "broken", "");
    assert_contains(shell_ok("cit-check").out, "count from 1");
    ingest_yolo("unused\nripe\nunripe\n", YOLO(1), YOLO(2));
    assert_classes("ripe", "unripe");
}

Test(label_sources, an_unchanged_file_keeps_its_classes_when_the_list_is_rewritten)
{
    const char *lists[] = {"unripe\nripe\n", "unripe\n", "dog\ncat\nunripe\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        shell_ok("rm -f cit.db");
        ingest_yolo("ripe\nunripe\n", YOLO(0), YOLO(1));
        ingest_yolo(lists[i], YOLO(0), YOLO(1));
        assert_classes("ripe", "unripe");
    }
    assert_contains(shell_ok("cit-check").out, "--reread-classes");
    shell_ok("cit-ingest --reread-classes && cit-check --strict");
    assert_classes("dog", "cat");
}

Test(label_sources, a_new_name_is_followed_unless_a_label_file_was_saved_with_it)
{
    ingest_yolo("rpie\n", YOLO(0), "");
    ingest_yolo("ripe\n", YOLO(0), "");
    assert_photo("p/a.jpg", "labelled", ONE);
    for (int again = 0; again < 2; again++) {
        ingest_yolo("unripe\n", YOLO(0), YOLO(0));
        assert_classes("ripe", "unripe");
    }
}

Test(label_sources, a_dataset_of_version_1_reads_every_label_file_again)
{
    shell_ok("cp '%s' . && chmod u+w cit.db", source_path("tests/stored/0.1.0/cit.db"));
    cr_assert_gt(query_number("SELECT count(*) FROM photos WHERE revision_id"), 0);
    cr_assert_eq(query_number("SELECT count(*) FROM photos WHERE label_stamp"), 0);
    cr_assert_eq(query_number("SELECT count(*) FROM settings WHERE name = 'scan_stamp'"), 0);
}
