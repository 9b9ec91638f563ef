#include "base/files.h"
#include "image/decode.h"
#include "tests/support/listing.h"

#include <math.h>

static void set_up(void)
{
    sandbox_enter();
    ingest_scenes(10);
    label_first_scene();
}

TestSuite(export, .init = set_up, .fini = sandbox_leave);

static const json_t *with_name_of(json_t *photos, const char *path)
{
    for (void *at = json_object_iter(photos); at; at = json_object_iter_next(photos, at))
        if (g_str_has_suffix(json_object_iter_key(at), strrchr(path, '/')))
            return json_object_iter_value(at);
    cr_assert_fail("%s was not exported", path);
    return NULL;
}

static void assert_same(const json_t *a, const json_t *b, const char *const *keys)
{
    for (; *keys; keys++)
        cr_assert(json_equal(json_object_get(a, *keys), json_object_get(b, *keys)), "%s differs",
                  *keys);
}

static void assert_round_trip(const char *format, const char *const *box_keys)
{
    write_text(
        "photos/scene0002.xml",
        "<annotation><object><name>柑橘: &lt;\"a\" &amp; #b</name><difficult>1</difficult><bndbox>"
        "<xmin>0.25</xmin><ymin>3</ymin><xmax>128</xmax><ymax>40.5</ymax></bndbox></object></"
        "annotation>");
    write_text("photos/scene0003.xml", "<annotation/>");
    shell_ok("cit-tag --set occlusion=0.25 --set site=A photos/scene0001.jpg");
    shell_ok("cit-export --format %s --out out && export CIT_DB=b.db && cit-ingest --strict out && "
             "cit-split --strict --from out && cit-tag --strict --from out/photos.csv",
             format);
    json_auto_t *before = listing(""), *after = listing("--db b.db");
    cr_assert_eq(json_object_size(after), 10);
    for (void *at = json_object_iter(before); at; at = json_object_iter_next(before, at)) {
        const json_t *a = json_object_iter_value(at),
                     *b = with_name_of(after, json_object_iter_key(at));
        assert_same(a, b,
                    (const char *const[]){"state", "split", "subset", "width", "height", NULL});
        const json_t *boxes = json_object_get(a, "boxes"), *copies = json_object_get(b, "boxes");
        cr_assert_eq(json_array_size(boxes), json_array_size(copies));
        for (size_t i = 0; i < json_array_size(boxes); i++)
            assert_same(json_array_get(boxes, i), json_array_get(copies, i), box_keys);
    }
    cr_assert_eq(count_listed("--db b.db --tag site=A"), 1);
}

static const char *const all_keys[] = {"difficult", "occlusion", "class", "xmin",
                                       "ymin",      "xmax",      "ymax",  NULL};

Test(export, voc_reads_back_whole)
{
    assert_round_trip("voc", all_keys);
}

Test(export, coco_reads_back_whole)
{
    assert_round_trip("coco", all_keys);
}

Test(export, yolo_reads_back_with_all_that_it_can_hold)
{
    assert_round_trip("yolo", all_keys + 2);
}

static void assert_size(const char *path, int width, int height)
{
    Error error;
    PhotoInfo info;
    g_auto(Image) image = {0};
    cr_assert(photo_load(path, 0, &image, &info, &error), "%s", error.message);
    cr_assert(info.width == width && info.height == height && info.orientation == 1);
}

Test(export, an_unknown_subset_does_not_come_back_as_a_persons_choice)
{
    shell_ok("cit-export --format voc --out out && rm cit.db && cit-ingest out && "
             "cit-tag --from out/photos.csv");
    cr_assert_gt(count_listed("--subset unknown"), 0);
    shell_ok("cit-tag --set occlusion=0");
    cr_assert_eq(count_listed("--subset unknown"), 0);
}

Test(export, resizing_scales_photos_and_boxes_alike)
{
    assert_contains(shell_ok("cit-export --format voc --out out --size 64x192").err,
                    "Stretching 10");
    assert_size("out/JPEGImages/scene0001.jpg", 64, 192);
    assert_contains(shell_ok("tr -d '\\n\\t' <out/Annotations/scene0001.xml").out,
                    "<xmin>40</xmin><ymin>100</ymin><xmax>60</xmax><ymax>180</ymax>");
    shell_ok("cit-export --format voc --out out --size 32");
    assert_size("out/JPEGImages/scene0001.jpg", 32, 24);
}

Test(export, a_turned_photo_is_written_upright_and_others_byte_for_byte)
{
    static const char turned[] = "\xff\xd8\xff\xe1\0\x22"
                                 "Exif\0\0II*\0\x08\0\0\0\x01\0"
                                 "\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    Error error;
    cr_assert(file_write("photos/turned.jpg", turned, sizeof turned - 1, &error));
    write_text("photos/turned.xml", "<annotation/>");
    shell_ok(
        "tail -c +3 photos/scene0001.jpg >>photos/turned.jpg && cit-export --format voc --out out");
    assert_size("out/JPEGImages/turned.jpg", 96, 128);
    shell_ok("cmp photos/scene0001.jpg out/JPEGImages/scene0001.jpg");
}

Test(export, photos_of_one_name_stay_apart)
{
    shell_ok("cit-synth more --count 1 --size 64 --seed 2 && cit-ingest more && cit-export "
             "--format voc --out out");
    shell_ok("cmp more/scene0001.jpg out/JPEGImages/more-scene0001.jpg");
    shell_ok("cmp photos/scene0001.jpg out/JPEGImages/photos-scene0001.jpg");
}

Test(export, replaces_an_earlier_export_whole_and_nothing_else)
{
    shell_ok("cit-export --format yolo --out photos/out && cit-export --format voc --out "
             "photos/out --split val");
    shell_ok("test ! -e photos/out/images && test $(ls photos/out/JPEGImages | wc -l) = 2");
    cr_assert_eq(count_listed(""), 10, "an export is not ingested");
    assert_contains(shell("cit-export --format voc --out photos").err, "not an earlier export");
    shell_ok("for f in photos/out/Annotations/*; do echo >>$f; done");
    assert_contains(shell("cit-export --format voc --out photos/out").err,
                    "changed since cit wrote it");
    shell_ok("cit-export --format voc --out again && cit-ingest again");
    assert_contains(shell("cit-export --format voc --out again").err, "own photos are there");
}

Test(export, too_few_photos_to_split_are_exported_without_a_split)
{
    shell_ok("cit-ingest --db b.db photos/scene0001.jpg && cit-export --db b.db --format yolo "
             "--out out");
    assert_contains(shell_ok("cat out/labels/unsplit/scene0001.txt").out,
                    "0 0.15625000 0.20833333 0.31250000 0.41666667\n");
}
