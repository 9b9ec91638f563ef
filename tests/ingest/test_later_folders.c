// Folders that come after the first ingest: with names that clash, or as a known one moved.
#include "tests/ingest/folder.h"

#define ONE "ripe 20 10 60 50"
#define OTHER "unripe 70 60 110 100"
#define THIRD "ripe 5 5 30 30"

TestSuite(later_folders, .init = sandbox_enter, .fini = sandbox_leave);

static void write_namesakes(void)
{
    write_photo("a/x.jpg", (PatternView){.seed = 1});
    write_photo("b/x.jpg", (PatternView){.seed = 2});
    write_voc_file("flat/x.xml", "160 120", ONE);
}

static void assert_pair(const char *a_boxes, const char *b_boxes)
{
    assert_photo("a/x.jpg", a_boxes ? "labelled" : "unlabelled", a_boxes);
    assert_photo("b/x.jpg", b_boxes ? "labelled" : "unlabelled", b_boxes);
}

Test(later_folders, a_flat_file_stays_with_its_photo_through_moves_and_unmounting)
{
    write_namesakes();
    shell_ok("cit-ingest a --labels flat");
    const char *steps[] = {"cit-ingest --strict b", "touch flat/x.xml && cit-ingest",
                           "mv flat off && cit-ingest && mv off flat && cit-ingest",
                           "mv a c && cit-ingest c && mv c a && cit-ingest a",
                           "mv flat moved && cit-ingest --labels moved"};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        shell_ok("%s", steps[i]);
        assert_pair(ONE, NULL);
    }
    assert_contains(shell_ok("cit-check").out, "moved/x.xml: it stays with a/x.jpg");
}

Test(later_folders, a_flat_file_that_may_have_been_overwritten_is_trusted_only_if_it_says_whose)
{
    write_namesakes();
    shell_ok("cit-ingest a --labels flat && cit-ingest b");
    write_voc_file("flat/x.xml", "160 120", OTHER);
    shell_ok("cit-ingest && touch flat/x.xml && cit-ingest");
    assert_photo("a/x.jpg", "broken", "");
    assert_photo("b/x.jpg", "broken", "");
    shell_ok("sed -i 's|<size>|<folder>b</folder>&|' flat/x.xml && cit-ingest");
    assert_pair(NULL, OTHER);
}

Test(later_folders, yolo_and_coco_labels_stay_too)
{
    write_namesakes();
    write_text("yolo/x.txt", "0 0.25 0.25 0.25 0.333333\n");
    write_text("yolo/classes.txt", "ripe\n");
    write_text("coco/all.json",
               "{\"images\": [{\"id\": 1, \"file_name\": \"x.jpg\"}], \"categories\": [{\"id\": 1,"
               " \"name\": \"ripe\"}], \"annotations\": [{\"image_id\": 1, \"category_id\": 1,"
               " \"bbox\": [20, 10, 40, 40]}]}");
    for (int coco = 0; coco < 2; coco++) {
        shell_ok("rm -f cit.db && cit-ingest a --labels %s && cit-ingest b",
                 coco ? "coco" : "yolo");
        assert_pair(ONE, NULL);
    }
}

Test(later_folders, a_nearer_namesake_takes_no_labels_but_a_mirrored_one_does)
{
    write_namesakes();
    shell_ok("mkdir d && mv flat b d && cit-ingest a --labels d/flat && cit-ingest d/b");
    assert_photo("a/x.jpg", "labelled", ONE);
    assert_photo("d/b/x.jpg", "unlabelled", "");
    write_photo("photos/flat/x.jpg", (PatternView){.seed = 3});
    shell_ok("cit-ingest photos");
    assert_photo("photos/flat/x.jpg", "labelled", ONE);
}

Test(later_folders, each_folder_keeps_its_own_flat_labels_also_when_both_are_edited)
{
    write_namesakes();
    write_text("flat/x.txt", "0 0.5 0.5 0.25 0.25\n");
    write_voc_file("second/x.xml", "160 120", OTHER);
    shell_ok("cit-ingest a --labels flat && cit-ingest --strict b --labels second");
    assert_pair(ONE, OTHER);
    write_voc_file("flat/x.xml", "160 120", THIRD);
    write_voc_file("second/x.xml", "160 120", ONE);
    shell_ok("cit-ingest --strict");
    assert_pair(THIRD, ONE);
}

Test(later_folders, a_new_file_that_fits_two_unlabelled_photos_is_refused)
{
    write_photo("a/y.jpg", (PatternView){.seed = 3});
    write_photo("b/y.jpg", (PatternView){.seed = 4});
    write_voc_file("second/y.xml", "160 120", THIRD);
    assert_contains(shell_ok("cit-ingest a && cit-ingest b --labels second").err,
                    "put it beside its own");
    assert_photo("b/y.jpg", "broken", "");
}

Test(later_folders, files_that_name_their_folders_need_no_history_and_keep_their_twins)
{
    write_namesakes();
    write_text("flat/x.txt", "0 0.5 0.5 0.25 0.25\n");
    shell_ok("cp -r flat backup && sed -i 's|<size>|<folder>a</folder>&|' flat/x.xml && "
             "cit-ingest a b --labels flat --labels backup");
    assert_pair(ONE, NULL);
    write_voc_file("second/x.xml", "160 120", OTHER);
    shell_ok("sed -i 's|<size>|<folder>b</folder>&|' second/x.xml && rm cit.db && "
             "cit-ingest a b --labels flat --labels second");
    assert_pair(ONE, OTHER);
}

static const char *roots_after(const char *line)
{
    return shell_ok("(%s) >&2 && cit-status | sed -n 's/^[LP].* from //p' | xargs", line).out;
}

Test(later_folders, a_moved_labels_folder_is_named_until_it_is_forgotten)
{
    write_namesakes();
    const Outcome moved =
        shell_ok("cit-ingest a --labels flat && mv flat one && cit-ingest --labels one");
    assert_contains(moved.err, "drop the old one with `cit-ingest --forget`");
    assert_photo("a/x.jpg", "labelled", ONE);
    cr_assert_str_eq(roots_after("cit-ingest --strict --forget flat"), "a one\n");
    assert_photo("a/x.jpg", "labelled", ONE);
}

Test(later_folders, an_unmounted_labels_folder_stays_known_whatever_else_happens)
{
    write_namesakes();
    write_voc_file("old/x.xml", "160 120", OTHER);
    write_photo("a/y.jpg", (PatternView){.seed = 3});
    write_voc_file("plain/y.xml", "160 120", THIRD);
    shell_ok("rm -r b && cit-ingest a old plain --labels flat");
    cr_assert_str_eq(roots_after("mv flat off1 && mv plain off2 && mv a b && cit-ingest b && "
                                 "mv b a && cit-ingest a"),
                     "a flat old plain\n");
    assert_photo("a/x.jpg", "labelled", OTHER);
    shell_ok("mv off1 flat && mv off2 plain && cit-ingest");
    assert_photo("a/x.jpg", "labelled", ONE);
    assert_photo("a/y.jpg", "labelled", THIRD);
}

Test(later_folders, a_folder_that_kept_the_labels_of_its_moved_photos_stays_known)
{
    write_photo("disk/photos/x.jpg", (PatternView){.seed = 1});
    write_voc_file("disk/labels/x.xml", "160 120", ONE);
    shell_ok("cit-ingest disk && mv disk/photos here && mv disk off");
    cr_assert_str_eq(roots_after("cit-ingest here"), "disk here\n");
    shell_ok("mv off disk && cit-ingest");
    assert_photo("here/x.jpg", "labelled", ONE);
}
