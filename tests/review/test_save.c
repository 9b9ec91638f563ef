// Saving boxes: what reaches the file and the dataset, and what must never be lost.
#include "tests/ingest/folder.h"
#include "tests/prelabel/labelimg.h"
#include "tests/review/client.h"

#define TWO "ripe 20 10 60 50, unripe 70 60 110 100"

TestSuite(review_save, .init = sandbox_enter, .fini = sandbox_leave);

static void start(void)
{
    shell_ok("cit-ingest p");
    review_start();
}

static json_t *box_at(const json_t *current, size_t index)
{
    return json_array_get(json_object_get(current, "boxes"), index);
}

static void set_true(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_true());
}

Test(review_save, a_change_is_in_the_file_and_the_dataset_at_once)
{
    write_labelled("p/a", 1, TWO);
    // Giving a file away takes root.
    shell_ok(
        "cp p/a.xml before && chmod 640 p/a.xml; chown 7:8 p/a.xml; stat -c %%u:%%g p/a.xml >ids");
    start();
    review_correct("p/a.jpg", "ripe 22 10 60 50, ripe 70 60 110 100, rotten 1 2 13 14", false);
    cr_assert_eq(query_number("SELECT count(*) FROM photos JOIN boxes USING (revision_id)"), 3);
    cr_assert_eq(query_number("SELECT count(*) FROM revisions WHERE source = 'review'"), 1);
    cr_assert_eq(query_number("SELECT count(*) FROM fruit"), 3);
    review_stop();
    assert_contains(shell_ok("cit-ingest").out, "Nothing has changed");
    cr_assert_eq(query_number("SELECT length(bytes) FROM replaced_files"
                              " JOIN originals ON hash = original_hash"),
                 (int64_t)strlen(shell_ok("cat before").out));
    cr_assert_str_eq(shell_ok("stat -c %%a p/a.xml; ls p").out, "640\na.jpg\na.xml\n");
    shell_ok("stat -c %%u:%%g p/a.xml | cmp - ids");
    shell_ok("rm cit.db && cit-ingest p");
    assert_photo("p/a.jpg", "labelled", "ripe 22 10 60 50, ripe 70 60 110 100, rotten 1 2 13 14");
}

#define HEAD(verified)                                                                             \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- row 4 -->\n<annotation tool=\"x\"" verified  \
    ">\n  <filename>a.jpg</filename>\n  <frame>12</frame>\n  <owner><name>é</name></owner>\n"
#define FIRST(xmin)                                                                                \
    "  <object id=\"7\">\n    <name>Ripe</name>\n    <bndbox><xmin>" xmin "</xmin><ymin>10</ymin>" \
    "<xmax>60</xmax><ymax>50</ymax></bndbox>\n    <part><name>stalk</name></part>\n  </object>\n"
#define SECOND                                                                                     \
    "  <object>\n    <name>ripe</name><score>0.5</score>\n    <bndbox><xmin>70.50</xmin>"          \
    "<ymin>60</ymin><xmax>165</xmax><ymax>100</ymax></bndbox>\n  </object>\n"

Test(review_save, unknown_elements_stay_and_return_with_a_deleted_box)
{
    write_photo("p/a.jpg", (PatternView){0});
    write_text("p/a.xml", HEAD("") FIRST("20") SECOND "</annotation>\n");
    start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    g_autoptr(json_t) first = json_incref(box_at(current, 0));
    json_array_remove(json_object_get(current, "boxes"), 0);
    review_save(current, 200);
    cr_assert_str_eq(shell_ok("cat p/a.xml").out, HEAD("") SECOND "</annotation>\n");

    json_array_insert(json_object_get(current, "boxes"), 0, first);
    json_object_set_new(first, "xmin", json_real(21.5));
    set_true(current, "verified");
    review_save(current, 200);
    cr_assert_str_eq(shell_ok("cat p/a.xml").out,
                     HEAD(" verified=\"yes\"") FIRST("21.5") SECOND "</annotation>\n");
    review_stop();
}

Test(review_save, boxes_that_ingest_drops_do_not_shift_the_others)
{
    write_labelled("p/a", 1, "ripe 5 5 5 9, ripe 20 10 60 50, ripe 20 10 60 50, ripe 70 60 90 80");
    shell_ok("sed -i '$!s|80</ymax></bndbox>|&<mark/>|' p/a.xml");
    start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    json_array_remove(json_object_get(current, "boxes"), 0);
    review_save(current, 200);
    assert_photo("p/a.jpg", "labelled", "ripe 70 60 90 80");
    assert_contains(shell_ok("cat p/a.xml").out, "<mark/>");
    review_stop();
}

static double occlusion_of(size_t box)
{
    g_autoptr(json_t) photo = listed("p/a.jpg");
    return number_at(box_at(photo, box), "occlusion");
}

Test(review_save, occlusion_is_set_kept_through_a_new_class_and_withdrawn)
{
    write_labelled("p/a", 1, "ripe_occ70_ovl20 20 10 60 50, unripe 70 60 110 100");
    start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    cr_assert_eq(number_at(box_at(current, 0), "occlusion"), 0.7);
    json_object_set_new(box_at(current, 1), "occlusion", json_real(0.35));
    set_true(box_at(current, 1), "difficult");
    labels_set_boxes(current, "rotten 20 10 60 50, unripe 5 70 25 90");
    review_save(current, 200);
    cr_assert(occlusion_of(0) == 0.7 && occlusion_of(1) == 0.35);
    const char *fresh = shell_ok("cit-ingest --db b.db p >log && cit-list --db b.db --json").out;
    assert_contains(fresh, "\"difficult\": false, \"occlusion\": 0.7, \"overlap\": 0.2");
    assert_contains(fresh, "\"difficult\": true, \"occlusion\": 0.35");

    labels_set_boxes(current, "ripe 20 10 60 50, unripe 5 70 25 90");
    json_object_set_new(box_at(current, 0), "occlusion", json_null());
    cr_assert(isnan(number_at(box_at(review_save(current, 200), 0), "occlusion")));
    shell_ok("cit-ingest && ! grep -q -e occ70 -e 0.7 p/a.xml");
    cr_assert_neq(occlusion_of(0), 0.7);
    review_stop();
}

Test(review_save, a_box_that_moves_far_takes_along_all_that_people_said_of_it)
{
    write_labelled("p/a", 1, "ripe 20 10 60 50");
    shell_ok("cp p/a.xml plain && sed -i 's|</name>|&<occluded>1</occluded>|' p/a.xml");
    shell_ok("cit-ingest p && cit-tag --set overlap=0.7 --set behind=0.2 p && cp plain p/a.xml");
    review_start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    json_object_set_new(box_at(current, 0), "shown", json_integer(0));
    const char *places[] = {"ripe 100 10 140 50", "ripe 100 70 140 110", "ripe 20 10 60 50"};
    for (int i = 0; i < 3; i++) {
        labels_set_boxes(current, places[i]);
        json_object_set_new(current, "restore", json_boolean(i == 2));
        review_save(current, 200);
        g_autoptr(json_t) photo = listed("p/a.jpg");
        cr_assert_eq(number_at(box_at(photo, 0), "overlap"), 0.7);
        cr_assert(query_number("SELECT count(*) FROM photos JOIN boxes USING (revision_id)"
                               " JOIN given_shares USING (fruit_id)"
                               " JOIN given_flags USING (fruit_id) WHERE share = 0.2 AND yes"));
    }
    review_stop();
}

Test(review_save, boxes_that_change_places_keep_their_own_values)
{
    write_labelled("p/a", 1, TWO);
    write_text("t.csv", "photo,xmin,ymin,xmax,ymax,overlap,behind\n"
                        "a,20,10,60,50,0.7,\na,70,60,110,100,0.4,0.777\n");
    shell_ok("cit-ingest p && cit-tag --from t.csv");
    review_start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    labels_set_boxes(current, "ripe 70 60 110 100, unripe 20 10 60 50, ripe 71 60 110 100");
    for (int i = 0; i < 2; i++)
        json_object_set_new(box_at(current, i), "shown", json_integer(i));
    review_save(current, 200);
    review_stop();
    assert_contains(shell_ok("cit-tag --csv").out, "70,60,110,100,,0.7,\n"
                                                   "p/a.jpg,unripe,20,10,60,50,,0.4,0.777\n"
                                                   "p/a.jpg,ripe,71,60,110,100,,,\n");
    cr_assert_eq(query_number("SELECT count(*) FROM fruit"), 3);
}

#define OUTLINED(xmin, xmax, x1, x2)                                                               \
    "<annotation>\r\n<!-- a\r\nb -->\r\n<filename>a.jpg</filename><object><name>ripe</name>\r\n"   \
    "<bndbox><xmin>" xmin "</xmin><ymin>10</ymin><xmax>" xmax "</xmax><ymax>50</ymax></bndbox>"    \
    "<polygon><x1>" x1 "</x1><y1>10</y1><pt><x>" x2 "</x><y>49.5</y></pt><xray>1</xray></polygon>" \
    "</object>\r\n</annotation>\r\n"

Test(review_save, a_polygon_follows_its_box_and_windows_line_ends_stay)
{
    write_photo("p/a.jpg", (PatternView){0});
    write_text("p/a.xml", OUTLINED("20", "60", "25", "40.5"));
    start();
    review_correct("p/a.jpg", "ripe 100 10 110 50", false);
    cr_assert_str_eq(shell_ok("cat p/a.xml").out, OUTLINED("100", "110", "101", "105.125"));
    review_stop();
}

#define CORNERS_FROM(xmin)                                                                         \
    "<bndbox><xmin>" xmin "</xmin><ymin>10</ymin><xmax>60</xmax><ymax>50</ymax></bndbox>"

Test(review_save, a_word_where_a_fraction_could_be_outlasts_other_changes)
{
    write_photo("p/a.jpg", (PatternView){0});
    write_text("p/a.xml", "<annotation><object><name>ripe</name><behind>leaf</behind><attributes>"
                          "<attribute><name>occlusion</name><value>heavy</value></attribute>"
                          "</attributes>" CORNERS_FROM("20") "</object></annotation>");
    start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    labels_set_boxes(current, "rotten 20 10 60 50");
    review_save(current, 200);
    shell_ok("grep -q rotten p/a.xml && grep -q heavy p/a.xml");
    json_object_set_new(box_at(current, 0), "occlusion", json_real(0.8));
    review_save(current, 200);
    shell_ok("grep -q leaf p/a.xml && ! grep -q heavy p/a.xml");
    review_stop();
}

Test(review_save, an_edited_file_spells_its_boxes_as_labelimg_needs)
{
    write_photo("p/a.jpg", (PatternView){0});
    // clang-format off
    write_text("p/a.xml",
        "<annotation xmlns=\"urn:x\"><FileName>a.jpg</FileName>"
        "<Object><Name>a</Name><difficult>True</difficult>" CORNERS_FROM("20,5") "</Object>"
        "<object><name>b</name><difficult/>" CORNERS_FROM("30") "</object>"
        "<object><name>c</name><iscrowd>1</iscrowd>" CORNERS_FROM("40") "</object></annotation>");
    start();
    review_correct("p/a.jpg", NULL, true);
    cr_assert_str_eq(shell_ok("cat p/a.xml").out,
        "<annotation xmlns=\"\" verified=\"yes\"><filename>a.jpg</filename>"
        "<object><name>a</name><difficult>1</difficult>" CORNERS_FROM("20.5") "</object>"
        "<object><name>b</name><difficult>0</difficult>" CORNERS_FROM("30") "</object>"
        "<object><name>c</name><iscrowd>1</iscrowd>" CORNERS_FROM("40")
        "<difficult>1</difficult></object></annotation>\n");
    // clang-format on
    review_stop();
}

Test(review_save, a_change_made_elsewhere_is_a_conflict)
{
    write_labelled("p/a", 1, TWO);
    start();
    g_autoptr(json_t) tab = review_labels("p/a.jpg"), other_tab = review_labels("p/a.jpg");
    labels_set_boxes(tab, "ripe 1 1 9 9");
    review_save(tab, 200);
    labels_set_boxes(other_tab, "ripe 2 2 8 8");
    cr_assert_eq(number_at(box_at(review_save(other_tab, 409), 0), "xmin"), 1);

    write_voc_file("p/a.xml", "160 120", "ripe 30 30 50 50");
    cr_assert_eq(number_at(box_at(review_save(tab, 409), 0), "xmin"), 30);
    assert_photo("p/a.jpg", "labelled", "ripe 30 30 50 50");

    const char *elsewhere[] = {"echo '<!-- checked -->' >>p/a.xml",
                               "cit-tag --set occlusion=0.4 p/a.jpg", "echo >>p/a.jpg",
                               "rm p/a.xml", "mkdir p/x && cp kept p/x/a.xml"};
    shell_ok("cp p/a.xml kept");
    for (size_t i = 0; i < G_N_ELEMENTS(elsewhere); i++) {
        g_autoptr(json_t) current = review_labels("p/a.jpg");
        const char *files =
            shell_ok("(%s) >log; find p -name '*.xml' | xargs -r cat", elsewhere[i]).out;
        review_save(current, 409);
        cr_assert_str_eq(shell_ok("find p -name '*.xml' | xargs -r cat").out, files);
    }
    review_stop();
}

Test(review_save, a_prelabel_is_labelled_once_accepted_and_not_before)
{
    const char *stems[] = {"p/a", "p/b", "p/c"};
    for (int i = 0; i < 3; i++) {
        g_autofree char *xml = g_strconcat(stems[i], ".xml", NULL);
        write_labelled(stems[i], i, "");
        write_prelabel(xml, "starter", TWO);
    }
    shell_ok("cp p/c.xml before");
    start();
    review_correct("p/a.jpg", NULL, true);
    review_correct("p/b.jpg", "ripe 20 10 60 50", false);
    g_autoptr(json_t) current = review_labels("p/c.jpg");
    json_object_set_new(box_at(current, 0), "occlusion", json_real(0.5));
    cr_assert_str_eq(text_at(review_save(current, 200), "state"), "prelabelled");
    json_object_set_new(box_at(current, 0), "occlusion", json_null());
    set_true(current, "verified");
    cr_assert_str_eq(text_at(review_save(current, 200), "state"), "labelled");
    set_true(current, "restore");
    json_object_del(current, "verified");
    cr_assert_str_eq(text_at(review_save(current, 200), "state"), "prelabelled");
    review_stop();
    cr_assert_eq(query_number("SELECT count(*) FROM revisions WHERE NOT from_prelabel"), 0);
    for (int fresh = 0; fresh < 2; fresh++) {
        shell_ok("cmp before p/c.xml && touch p/* && cit-ingest p");
        assert_photo("p/a.jpg", "labelled", TWO);
        assert_photo("p/b.jpg", "in-progress", "ripe 20 10 60 50");
        assert_photo("p/c.jpg", "prelabelled", TWO);
        shell_ok("rm cit.db");
    }
}

Test(review_save, an_acceptance_that_only_the_dataset_holds_outlasts_a_change_and_its_undoing)
{
    write_labelled("p/a", 1, "");
    write_prelabel("p/a.xml", "starter", TWO);
    shell_ok("cit-ingest p");
    save_in_labelimg("p/a.xml", SAVE_UNTOUCHED);
    shell_ok("cit-prelabel --accept p");
    start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    json_object_set_new(box_at(current, 0), "occlusion", json_real(0.5));
    cr_assert_str_eq(text_at(review_save(current, 200), "state"), "labelled");
    json_object_set_new(box_at(current, 0), "occlusion", json_null());
    set_true(current, "restore");
    cr_assert_str_eq(text_at(review_save(current, 200), "state"), "labelled");
    review_stop();
}

Test(review_save, undoing_a_first_box_leaves_the_photo_unlabelled_not_empty)
{
    write_photo("p/a.jpg", (PatternView){0});
    start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    labels_set_boxes(current, "fruit 1 1 9 9");
    cr_assert_str_eq(text_at(review_save(current, 200), "state"), "in-progress");
    labels_set_boxes(current, "");
    set_true(current, "restore");
    cr_assert_str_eq(text_at(review_save(current, 200), "state"), "unlabelled");
    cr_assert_str_eq(shell_ok("ls p").out, "a.jpg\n");
    review_correct("p/a.jpg", NULL, true);
    assert_photo("p/a.jpg", "labelled", "");
    review_stop();
}

Test(review_save, a_persons_file_is_never_removed)
{
    write_labelled("p/a", 1, TWO);
    start();
    g_autoptr(json_t) current = review_labels("p/a.jpg");
    json_object_set_new(current, "base", json_string("0"));
    set_true(current, "restore");
    review_save(current, 409);
    assert_photo("p/a.jpg", "labelled", TWO);
    review_stop();
}

Test(review_save, damaged_labels_are_replaced_only_on_request_and_other_xml_never)
{
    write_photo("p/a.jpg", (PatternView){.seed = 1});
    write_photo("p/b.jpg", (PatternView){.seed = 2});
    write_text("p/a.xml", "<annotation><object>");
    write_text("p/b.xml", "<camera><lens>50</lens></camera>");
    start();
    g_autoptr(json_t) current = review_labels("p/a.jpg"), sidecar = review_labels("p/b.jpg");
    labels_set_boxes(current, "ripe 1 1 9 9");
    assert_contains(text_at(review_save(current, 400), "error"), "cut short");
    set_true(current, "replace");
    review_save(current, 200);
    labels_set_boxes(current, "ripe 1 1 9 19");
    review_save(current, 200);
    assert_photo("p/a.jpg", "in-progress", "ripe 1 1 9 19");
    cr_assert(
        query_number("SELECT count(*) FROM originals WHERE CAST(bytes AS TEXT) LIKE '%<object>'"));

    set_true(sidecar, "replace");
    assert_contains(text_at(review_save(sidecar, 400), "error"), "other than labels");
    assert_contains(shell_ok("cat p/b.xml").out, "lens");
    review_stop();
}

Test(review_save, a_link_is_followed_and_a_read_only_file_is_left)
{
    write_labelled("p/a", 1, TWO);
    write_labelled("p/b", 2, TWO);
    shell_ok("mv p/a.xml real && ln -s ../real p/a.xml && chmod a-w p/b.xml");
    start();
    review_correct("p/a.jpg", "ripe 1 1 9 9", false);
    shell_ok("test -L p/a.xml && grep -q '<xmax>9<' real");
    g_autoptr(json_t) current = review_labels("p/b.jpg");
    labels_set_boxes(current, "");
    assert_contains(text_at(review_save(current, 500), "error"), "p/b.xml: it is read-only");
    assert_photo("p/b.jpg", "labelled", TWO);
    review_stop();
}

Test(review_save, class_names_stay_text_and_follow_renames)
{
    write_labelled("p/a", 1, TWO);
    shell_ok("cit-ingest p --rename-class ripe=unripe --rename-class unripe=ripe");
    review_start();
    review_correct("p/a.jpg", "ripe 20 10 60 50, ripe 70 60 110 100, </name>&amp;'橙 1 1 9 9",
                   false);
    review_stop();
    shell_ok("cit-ingest");
    assert_photo("p/a.jpg", "labelled",
                 "ripe 20 10 60 50, ripe 70 60 110 100, </name>&amp;'橙 1 1 9 9");
}

Test(review_save, a_subset_and_tags_are_given_and_withdrawn)
{
    write_labelled("p/a", 1, TWO);
    start();
    const char *path = "photos/1/tags";
    review_request(path, "{\"key\": \"subset\", \"value\": \"severe-overlap\"}");
    review_request(path, "{\"key\": \"weather\", \"value\": \"rain\"}");
    const char *list = "cit-list --paths --subset severe-overlap --tag weather=rain";
    cr_assert_str_eq(shell_ok("%s", list).out, "p/a.jpg\n");
    cr_assert_eq(review_request(path, "{\"key\": \"split\", \"value\": \"test\"}").status, 400);
    cr_assert_eq(review_request(path, "{\"key\": \"subset\", \"value\": \"odd\"}").status, 400);
    review_request(path, "{\"key\": \"subset\", \"value\": \"\"}");
    const json_t *current = review_request(path, "{\"key\": \"Weather\", \"value\": \"\"}").json;
    cr_assert(json_is_null(json_object_get(current, "given_subset")));
    cr_assert_eq(json_array_size(json_object_get(current, "tags")), 0);
    review_stop();
}
