// Ingesting again: edits, moves and deletions, and what must survive them.
#include "tests/ingest/folder.h"

#define TWO "ripe 20 10 60 50, unripe 70 60 110 100"

TestSuite(again, .init = sandbox_enter, .fini = sandbox_leave);

static void start(void)
{
    write_labelled("p/a", 1, TWO);
    write_labelled("p/b", 2, "ripe 5 5 25 25");
    write_text("shares.csv", "photo,xmin,ymin,xmax,ymax,occlusion\na.jpg,20,10,60,50,0.7\n");
    shell_ok("cit-ingest p && cit-tag --from shares.csv && cit-tag --set weather=rain p/a.jpg");
}

static double occlusion_of(const char *path, size_t box)
{
    g_autoptr(json_t) photo = listed(path);
    return number_at(json_array_get(json_object_get(photo, "boxes"), box), "occlusion");
}

static const char *rainy_photos(void)
{
    return shell_ok("cit-list --paths --tag weather=rain").out;
}

Test(again, unchanged_touched_and_reformatted_files_add_nothing)
{
    start();
    assert_contains(shell_ok("cit-ingest p").out, "Nothing has changed");
    assert_contains(shell_ok("touch p/* && echo >>p/a.xml && cit-ingest").out,
                    "Nothing has changed");
    cr_assert_eq(query_number("SELECT count(*) FROM revisions"), 2);
}

Test(again, an_edit_that_keeps_size_and_date_is_seen)
{
    start();
    shell_ok("cp -p p/b.xml was && sed 's/>25</>26</g' was >p/b.xml && touch -r was p/b.xml");
    assert_contains(shell_ok("sleep 0.03; cit-status").out, "since files have changed");
    assert_contains(shell_ok("cit-split --ratio 1:0:0").err, "1 photo with changed labels");
    assert_photo("p/b.jpg", "labelled", "ripe 5 5 26 26");
}

Test(again, fractions_follow_their_boxes_and_old_versions_stay)
{
    start();
    write_voc_file("p/a.xml", "160 120",
                   "ripe 120 5 150 35, unripe 70 60 110 100, lemon 22 11 61 52");
    assert_contains(shell_ok("cit-ingest").out, "1 photo with changed labels");
    assert_contains(shell_ok("cit-tag --json").out, "\"occlusion\": {\"given\": 1,");
    cr_assert_eq(occlusion_of("p/a.jpg", 2), 0.7);
    cr_assert_eq(
        query_number("SELECT count(*) FROM revisions JOIN originals ON hash = original_hash"
                     " WHERE path = 'p/a.xml' AND CAST(bytes AS TEXT) LIKE '%<xmin>20<%'"),
        1);

    const char *faults[] = {"echo '<annotation/>' >p/a.xml", "truncate -s 70 p/a.xml",
                            "rm p/a.xml"};
    const char *states[] = {"labelled", "broken", "unlabelled"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        shell_ok("cp p/a.xml backup && %s && cit-ingest", faults[i]);
        assert_photo("p/a.jpg", states[i], "");
        shell_ok("cp backup p/a.xml && cit-ingest");
        cr_assert_eq(occlusion_of("p/a.jpg", 2), 0.7);
    }
}

Test(again, a_fraction_in_the_file_outlives_labelimg_and_yields_to_a_later_one)
{
    write_labelled("p/a", 1, TWO);
    shell_ok("cp p/a.xml plain && sed -i '3s|</name>|&<occlusion>0.4</occlusion>|' p/a.xml && "
             "cit-ingest p");
    cr_assert_eq(occlusion_of("p/a.jpg", 0), 0.4);
    shell_ok("cit-tag --set occlusion=0.9 p && sed -i s/110/111/ p/a.xml && cit-ingest");
    cr_assert_eq(occlusion_of("p/a.jpg", 0), 0.9);
    shell_ok("cp plain p/a.xml && cit-ingest");
    cr_assert_eq(occlusion_of("p/a.jpg", 0), 0.9);
}

Test(again, a_shrunken_photo_keeps_its_fruit)
{
    start();
    write_photo("p/a.jpg", (PatternView){.seed = 1, .width = 80, .height = 60});
    assert_contains(shell_ok("cit-ingest").out, "1 photo edited");
    assert_photo("p/a.jpg", "labelled", "ripe 10 5 30 25, unripe 35 30 55 50");
    cr_assert_eq(occlusion_of("p/a.jpg", 0), 0.7);
}

Test(again, photos_that_swap_names_keep_their_tags)
{
    start();
    assert_contains(
        shell_ok("for e in jpg xml; do mv p/a.$e t; mv p/b.$e p/a.$e; mv t p/b.$e; done;"
                 "cit-ingest")
            .out,
        "2 photos moved.");
    cr_assert_str_eq(rainy_photos(), "p/b.jpg\n");
    cr_assert_eq(occlusion_of("p/b.jpg", 0), 0.7);
}

Test(again, a_renamed_folder_and_a_moved_project_lose_nothing)
{
    start();
    assert_contains(shell_ok("mv p q && cit-ingest --strict q").out, "2 photos moved.");
    cr_assert_str_eq(rainy_photos(), "q/a.jpg\n");
    assert_contains(
        shell_ok("mkdir far && mv q cit.db far && cit-ingest --db far/cit.db far/q").out,
        "Nothing has changed");
    cr_assert_str_eq(shell_ok("CIT_DB=far/cit.db cit-list --paths").out,
                     "far/q/a.jpg\nfar/q/b.jpg\n");
}

Test(again, an_unmounted_folder_deletes_nothing)
{
    start();
    shell_ok("cit-split --ratio 1:0:0");
    const char *before = shell_ok("cit-list --json").out;
    const char *ways[] = {"mv p away", "mv p away && mkdir p"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        assert_contains(shell_ok("%s && cit-ingest", ways[i]).out, "2 photos missing");
        assert_photo("p/a.jpg", "missing", TWO);
        assert_contains(shell_ok("cit-tag").err, "missing, and left out: 2");
        assert_contains(shell_ok("rm -rf p && mv away p && cit-ingest --strict").out,
                        "2 photos back again.");
        cr_assert_str_eq(shell_ok("cit-list --json").out, before);
    }
}

Test(again, another_folder_adds_and_forgetting_takes_away)
{
    start();
    write_labelled("q/c", 3, TWO);
    assert_contains(shell_ok("cit-ingest q").out, "3 photos: 3 labelled");
    assert_contains(shell_ok("cit-ingest --strict --forget p").out, "1 labelled, 2 missing");
    cr_assert_eq(shell("cit-ingest --forget p").status, 1);
    shell_ok("cit-ingest p");
    cr_assert_str_eq(rainy_photos(), "p/a.jpg\n");
}

Test(again, renames_last_chain_swap_and_come_undone)
{
    start();
    shell_ok("cit-ingest --rename-class ripe=unripe --rename-class ' UNRIPE =ripe'");
    assert_photo("p/a.jpg", "labelled", "unripe 20 10 60 50, ripe 70 60 110 100");
    shell_ok("cit-ingest --rename-class ripe=fruit --rename-class unripe=fruit");
    shell_ok("cit-ingest --rename-class fruit=Apple");
    write_labelled("p/c", 3, "Ripe 1 1 9 9");
    shell_ok("cit-ingest");
    assert_photo("p/c.jpg", "labelled", "Apple 1 1 9 9");
    shell_ok("cit-ingest --rename-class ripe=ripe --rename-class unripe=unripe");
    assert_photo("p/a.jpg", "labelled", TWO);
    cr_assert_eq(occlusion_of("p/a.jpg", 0), 0.7);

    const Outcome typo = shell("cit-ingest --rename-class rpie=x");
    cr_assert_eq(typo.status, 2);
    assert_contains(typo.err, "no box has the class 'rpie'");
    cr_assert_eq(shell("cit-ingest --rename-class ripe").status, 2);
}
