// When a pre-label stays one, and when it becomes a person's.
#include "tests/prelabel/labelimg.h"

#include <sys/xattr.h>

#define ONE "ripe 20 10 60 50"
#define TWO ONE ", ripe 70 60 110 100"

static void enter(void)
{
    sandbox_enter();
    write_photo("photos/a.jpg", (PatternView){.seed = 1});
    write_prelabel("photos/a.xml", "first", TWO);
    shell_ok("cit-ingest photos");
}

TestSuite(prelabel_state, .init = enter, .fini = sandbox_leave);

static void assert_ingested(const char *path, const char *state, const char *boxes)
{
    shell_ok("cit-ingest");
    assert_photo(path, state, boxes);
}

static bool began_as_prelabel(void)
{
    return query_number("SELECT from_prelabel FROM revisions ORDER BY id DESC LIMIT 1");
}

Test(prelabel_state, the_marker_alone_tells_a_new_dataset)
{
    write_photo("photos/empty.jpg", (PatternView){.seed = 2});
    write_prelabel("photos/empty.xml", "first", "");
    shell_ok("cp -r photos copy && rm -r photos cit.db && cit-ingest copy");
    assert_photo("copy/a.jpg", "prelabelled", TWO);
    assert_photo("copy/empty.jpg", "prelabelled", "");
    assert_contains(shell("cit-split").err, "no photo is labelled");
}

Test(prelabel_state, an_untouched_save_survives_moves_copies_and_renamed_classes)
{
    save_in_labelimg("photos/a.xml", SAVE_UNTOUCHED);
    assert_ingested("photos/a.jpg", "prelabelled", TWO);
    shell_ok("cd photos && mv a.jpg b.jpg && mv a.xml b.xml && cp b.jpg c.jpg && cp b.xml c.xml");
    assert_ingested("photos/b.jpg", "prelabelled", TWO);
    assert_photo("photos/c.jpg", "prelabelled", TWO);
    shell_ok("cit-ingest --rename-class ripe=orange");
    assert_photo("photos/c.jpg", "prelabelled", "orange 20 10 60 50, orange 70 60 110 100");
}

Test(prelabel_state, a_resized_photo_keeps_its_prelabel)
{
    save_in_labelimg("photos/a.xml", SAVE_UNTOUCHED);
    write_photo("photos/a.jpg", (PatternView){.seed = 1, .width = 320, .height = 240});
    assert_ingested("photos/a.jpg", "prelabelled", "ripe 40 20 120 100, ripe 140 120 220 200");
}

Test(prelabel_state, another_order_case_or_format_changes_nothing)
{
    write_voc_file("photos/a.xml", "160 120", "Ripe 70.0 60 110 100, " ONE);
    assert_ingested("photos/a.jpg", "prelabelled", NULL);
    write_text("photos/classes.txt", "ripe\n");
    write_text("photos/a.txt", "0 0.25 0.25 0.25 0.333333\n0 0.5625 0.666667 0.25 0.333333\n");
    assert_ingested("photos/a.jpg", "prelabelled", NULL);
    shell_ok("rm photos/a.xml");
    assert_ingested("photos/a.jpg", "prelabelled", TWO);
}

Test(prelabel_state, each_kind_of_edit_counts_though_the_marker_stays)
{
    const char *edits[] = {"s/<xmin>20</<xmin>21</", "0,/>ripe</s//>unripe</",
                           "0,/<difficult>0/s//<difficult>1/", "0,/>ripe</s//>ripe_occ70</",
                           "s/<annotation>/<annotation verified=\"yes\">/"};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        shell_ok("sed -i '%s' photos/a.xml", edits[i]);
        assert_ingested("photos/a.jpg", "labelled", NULL);
        cr_assert(began_as_prelabel());
        write_prelabel("photos/a.xml", "first", TWO);
        assert_ingested("photos/a.jpg", "prelabelled", TWO);
    }
}

Test(prelabel_state, verifying_in_labelimg_can_be_taken_back)
{
    save_in_labelimg("photos/a.xml", SAVE_VERIFIED);
    assert_ingested("photos/a.jpg", "labelled", TWO);
    save_in_labelimg("photos/a.xml", SAVE_UNTOUCHED);
    assert_ingested("photos/a.jpg", "prelabelled", TWO);
}

Test(prelabel_state, an_older_prelabel_is_known_unless_deleting_boxes_gives_it)
{
    write_prelabel("photos/a.xml", "second", ONE);
    assert_ingested("photos/a.jpg", "prelabelled", ONE);
    write_voc_file("photos/a.xml", "160 120", TWO);
    assert_ingested("photos/a.jpg", "prelabelled", TWO);
    write_voc_file("photos/a.xml", "160 120", ONE);
    assert_ingested("photos/a.jpg", "labelled", ONE);
}

Test(prelabel_state, an_empty_prelabel_is_no_negative_but_an_emptied_one_is)
{
    write_prelabel("photos/a.xml", "second", "");
    shell_ok("cit-ingest");
    save_in_labelimg("photos/a.xml", SAVE_UNTOUCHED);
    assert_ingested("photos/a.jpg", "prelabelled", "");
    write_prelabel("photos/a.xml", "third", ONE);
    shell_ok("cit-ingest");
    write_voc_file("photos/a.xml", "160 120", "");
    assert_ingested("photos/a.jpg", "labelled", "");
    cr_assert(began_as_prelabel());
}

Test(prelabel_state, a_persons_negative_stays_when_its_copy_gets_an_empty_prelabel)
{
    write_labelled("photos/bare", 2, "");
    shell_ok("cp photos/bare.jpg photos/copy.jpg");
    write_prelabel("photos/copy.xml", "first", "");
    shell_ok("cit-ingest && touch photos/bare.xml");
    assert_ingested("photos/bare.jpg", "labelled", "");
}

Test(prelabel_state, a_persons_labels_come_first_wherever_they_lie)
{
    write_voc_file("labels/a.xml", "160 120", "unripe 5 5 30 30");
    shell_ok("cit-ingest --labels labels");
    assert_photo("photos/a.jpg", "labelled", "unripe 5 5 30 30");
    cr_assert_not(began_as_prelabel());

    shell_ok("mkdir drafts && mv photos/a.xml drafts && cit-ingest --labels drafts");
    assert_photo("photos/a.jpg", "labelled", "unripe 5 5 30 30");
    shell_ok("rm labels/a.xml && mv drafts/a.xml photos");
    assert_ingested("photos/a.jpg", "prelabelled", TWO);
}

Test(prelabel_state, a_persons_labels_come_first_in_any_format)
{
    write_text("photos/a.txt", "Row 7, after the rain\n");
    write_text("photos/all.json",
               "{\"images\": [{\"id\": 1, \"file_name\": \"a.jpg\"}], \"categories\": [{\"id\": 1,"
               " \"name\": \"pear\"}], \"annotations\": [{\"image_id\": 1, \"category_id\": 1,"
               " \"bbox\": [5, 5, 20, 20]}]}");
    assert_ingested("photos/a.jpg", "labelled", "pear 5 5 25 25");
    shell_ok("rm photos/all.json");
    assert_ingested("photos/a.jpg", "prelabelled", TWO);
    write_text("photos/classes.txt", "ripe\n");
    write_text("photos/a.txt", "0 0.25 0.25 0.25 0.333333\n");
    assert_ingested("photos/a.jpg", "labelled", ONE);
    cr_assert(began_as_prelabel());
}

Test(prelabel_state, exports_leave_them_out_or_keep_their_marker)
{
    assert_contains(shell("cit-export --format voc --out out").err, "no photo to export");
    shell_ok("cit-export --format voc --state prelabelled --size 250 --out out");
    shell_ok("rm cit.db && cit-ingest out");
    assert_photo("out/JPEGImages/a.jpg", "prelabelled", NULL);
}

Test(prelabel_state, an_untouched_save_survives_the_conversion_of_its_photo)
{
    write_photo("photos/many.jpg", (PatternView){.seed = 2});
    write_prelabel("photos/many.xml", "first", TWO ", ripe 5 5 15 15");
    write_photo("photos/none.jpg", (PatternView){.seed = 3});
    write_prelabel("photos/none.xml", "first", "");
    shell_ok("cit-ingest && rm photos/*.jpg");
    const char *converted[] = {"photos/new/a.jpeg", "photos/new/renamed.jpeg", "photos/none.jpeg"};
    for (int i = 0; i < 3; i++)
        write_photo(converted[i], (PatternView){.seed = 1 + i, .quality = 60});
    shell_ok("cd photos && mv a.xml new && mv many.xml new/renamed.xml");
    save_in_labelimg("photos/new/a.xml", SAVE_UNTOUCHED);
    save_in_labelimg("photos/new/renamed.xml", SAVE_UNTOUCHED);
    save_in_labelimg("photos/none.xml", SAVE_UNTOUCHED);
    write_labelled("photos/chance", 4, TWO);
    write_labelled("photos/new/none", 5, "");
    for (int i = 0; i < 3; i++)
        assert_ingested(converted[i], "prelabelled", NULL);
    assert_photo("photos/chance.jpg", "labelled", TWO);
    assert_photo("photos/new/none.jpg", "labelled", "");
}

Test(prelabel_state, the_list_tells_a_new_dataset_in_any_format_or_breaks_its_folder)
{
    list_prelabel("photos/a.xml");
    save_in_labelimg("photos/a.xml", SAVE_UNTOUCHED);
    shell_ok("rm cit.db && cit-ingest photos/a.jpg");
    assert_photo("photos/a.jpg", "prelabelled", TWO);
    write_text("photos/classes.txt", "pear\nripe\n");
    write_text("photos/a.txt", "1 0.25 0.25 0.25 0.333333\n1 0.5625 0.666667 0.25 0.333333\n");
    shell_ok("rm cit.db photos/a.xml && mv photos/cit.prelabel . && cit-ingest photos");
    assert_photo("photos/a.jpg", "labelled", TWO);
    shell_ok("mv cit.prelabel photos");
    assert_ingested("photos/a.jpg", "prelabelled", TWO);
    shell_ok("truncate -s 30 photos/cit.prelabel");
    assert_ingested("photos/a.jpg", "broken", NULL);
}

// The digests are those that cit 0.1.0 wrote for TWO.
Test(prelabel_state, the_markers_of_the_first_release_are_still_known)
{
    write_photo("old/b.jpg", (PatternView){.seed = 2});
    write_text("old/b.txt", "0 0.25000000 0.25000000 0.25000000 0.33333333\n"
                            "0 0.56250000 0.66666667 0.25000000 0.33333333\n");
    write_text(
        "old/b.prelabel",
        "{\"model\":\"m\",\"boxes\":\"50047d86d721af13\",\"numbered\":\"7dffa4ee18422755\"}");
    shell_ok("cit-ingest old");
    assert_photo("old/b.jpg", "prelabelled", NULL);
    write_labelled("old/c", 3, TWO);
    const char attribute[] = "50047d86d721af13 m";
    if (setxattr("old/c.xml", "user.cit.prelabel", attribute, strlen(attribute), 0) == 0)
        assert_ingested("old/c.jpg", "prelabelled", TWO);
}
