// Every photo is read or named, by every command that takes photos.
#include "count/ignored.h"
#include "tests/ingest/folder.h"

TestSuite(photo_files, .init = sandbox_enter, .fini = sandbox_leave);

static void copy_pictures(const char *names)
{
    shell_ok("mkdir -p p && cd '%s' && cp %s $OLDPWD/p", source_path("tests/image/pictures"),
             names);
}

Test(photo_files, tiff_webp_and_bmp_are_detected_in_and_exported_upright)
{
    copy_pictures("turned.tif alpha-lossless.webp palette.bmp");
    write_voc_file("p/turned.xml", "96 64", "ripe 20 10 60 50");
    write_voc_file("p/alpha-lossless.xml", "96 64", "ripe 20 10 60 50");
    write_voc_file("p/palette.xml", "96 64", "ripe 20 10 60 50");
    cr_assert_str_eq(shell_ok("cit-detect p --strict --json --device cpu | wc -l").out, "3\n");
    shell_ok("cit-ingest --strict p && cit-export --format voc --out out");
    shell_ok("rm cit.db && cit-ingest --strict out");
    assert_photo("out/JPEGImages/turned.jpg", "labelled", "ripe 20 10 60 50");
    assert_photo("out/JPEGImages/alpha-lossless.jpg", "labelled", "ripe 20 10 60 50");
    assert_photo("out/JPEGImages/palette.jpg", "labelled", "ripe 20 10 60 50");
}

Test(photo_files, what_is_not_read_is_named_with_its_cause)
{
    write_photo("p/a.jpg", (PatternView){0});
    shell_ok("cd p && touch b.CR2 c.avif d.gif e.MOV notes.odt && cp a.jpg download");
    static const char *const commands[] = {"cit-detect p --device cpu", "cit-ingest p", "cit-check",
                                           "cit-prelabel p/* --device cpu"};
    static const char *const said[] = {"b.CR2", "RAW",   "c.avif",   "d.gif",    "convert",
                                       "e.MOV", "video", "download", "rename it"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *text = shell_ok("%s 2>&1 | tr -s ' \\n' ' '", commands[i]).out;
        for (size_t j = 0; j < G_N_ELEMENTS(said); j++)
            assert_contains(text, said[j]);
        cr_assert_not(strstr(text, "notes.odt"));
    }
    const Outcome strict = shell("cit-detect p --strict --device cpu");
    cr_assert_eq(strict.status, 1);
    assert_contains(strict.err, "5 of 6 files could not be read");
    assert_contains(shell("cit-ingest p/b.CR2 --db raw.db").err, "b.CR2: a camera's RAW file");
}

Test(photo_files, a_raw_file_beside_its_jpeg_is_no_loss)
{
    write_labelled("p/a", 1, "ripe 20 10 60 50");
    shell_ok("touch p/a.NEF && cit-ingest --strict p");
    assert_contains(shell_ok("cit-detect p --strict --device cpu").err, "p/a.NEF: ");
}

Test(photo_files, counts_place_a_region_in_the_frame_that_the_dataset_chose)
{
    copy_pictures("orientation-3.jpg");
    write_voc_file("p/orientation-3.xml", "96 64", "ignore 0 0 96 20");
    shell_ok("cit-ingest p --label-frame stored");
    Detection items[] = {{{10, 46, 26, 62}, 0, 0.9}, {{10, 2, 26, 18}, 0, 0.8}};
    Detections found = {items, 2};
    g_autoptr(IgnoredRegions) regions = ignored_regions_open("cit.db", NULL, &(Error){0});
    cr_assert_eq(ignored_regions_drop(regions, "p/orientation-3.jpg", 96, 64, &found), 1);
    cr_assert_eq(items[0].score, 0.8);
}

Test(photo_files, fruit_keep_their_fractions_when_their_file_is_read_in_the_other_frame)
{
    copy_pictures("orientation-3.jpg");
    write_voc_file("p/orientation-3.xml", "96 64", "ripe 10 10 30 30, ripe 66 34 86 54");
    shell_ok("cit-ingest p");
    query_number("INSERT INTO given_shares (fruit_id, kind, share, source)"
                 " SELECT fruit_id, 'occlusion', 0.7, 'review' FROM boxes WHERE position = 0");
    shell_ok("cit-ingest p --label-frame stored");
    cr_assert_eq(query_number("SELECT xmin FROM boxes JOIN given_shares USING (fruit_id)"
                              " JOIN photos USING (revision_id)"),
                 66);
}

Test(photo_files, what_an_older_reader_made_of_a_photo_is_replaced)
{
    copy_pictures("turned-after-pixels.png");
    write_voc_file("p/turned-after-pixels.xml", "64 96", "ripe 10 20 30 50");
    shell_ok("sleep 0.1 && cit-ingest p");
    query_number(
        "UPDATE pictures SET reader_version = 1, width = 64, height = 96, orientation = 1");
    query_number("DELETE FROM settings WHERE name = 'scan_stamp'");
    query_number("INSERT INTO runs (id, name, imported, starter, fold)"
                 " SELECT column1, column1, column1 - 1, 0, 0 FROM (VALUES (1), (2))");
    // 10, 20, 30 and 50 as floats, with a score of 1.
    query_number("INSERT INTO run_detections SELECT runs.id, photos.id, picture_hash, NULL, 0, 0,"
                 " 4, x'000020410000A0410000F041000048420000803F00000000', NULL, 1"
                 " FROM runs, photos");
    shell_ok("cit-ingest");
    cr_assert_eq(query_number("SELECT count(*) FROM run_detections"), 1);
    cr_assert(query_number("SELECT boxes = x'0000384200002041000098420000F0410000803F00000000'"
                           " FROM run_detections WHERE run_id = 2"));
    cr_assert_eq(query_number("SELECT orientation FROM pictures WHERE width = 96"), 6);
    assert_photo("p/turned-after-pixels.png", "labelled", "ripe 46 10 76 30");
}
