#include "formats/coco_results.h"
#include "tests/support/sandbox.h"

TestSuite(coco_results, .init = sandbox_enter, .fini = sandbox_leave);

static void describe(const CocoResult *result, void *text)
{
    g_string_append_printf(text, "%d %d %g %g %g %g %g;", result->image, result->category,
                           result->score, result->box.xmin, result->box.ymin, result->box.xmax,
                           result->box.ymax);
}

// What is read, or else the error.
static void assert_reads(const char *json, const char *expected)
{
    write_text("results.json", json);
    Error error;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(CocoNames) met = coco_results_read("results.json", describe, text, &error);
    for (guint i = 0; met && i < met->images->len; i++)
        g_string_append(text, g_array_index(met->images, CocoEntry, i).id);
    if (met)
        cr_assert_str_eq(text->str, expected);
    else
        assert_contains(error.message, expected);
}

#define RESULT(image, bbox)                                                                        \
    "{\"image_id\": " image ", \"category_id\": 0, \"bbox\": " bbox ", \"score\": 5e-1}"

Test(coco_results, reads_results_as_tools_write_them)
{
    const char *expected = "0 0 0.5 1 2 4 6.5;10";
    assert_reads("[" RESULT("10", "[1, 2, 3, 4.5]") "]", expected);
    assert_reads("\xef\xbb\xbf[" RESULT("10.0", "[1.0, 2, 3, 4.5]") "]\r\n", expected);
    assert_reads("[" RESULT("\"10\"", "[1, 2, 3, 4.5], \"segmentation\": [[7, 8]]") "]", expected);
    assert_reads("{\"images\": [{\"id\": 1}], \"annotations\": [" RESULT("10", "[1,2,3,4.5]") "]}",
                 expected);
}

Test(coco_results, names_what_is_wrong)
{
    assert_reads("[" RESULT("9", "[1,2,3,4]") "," RESULT("null", "[1,2,3,4]") "]",
                 "results.json: detection 2 needs an \"image_id\"");
    assert_reads("[" RESULT("9", "[1,2,3]") "]", "detection 1 needs a \"bbox\"");
    assert_reads("[" RESULT("9", "[1,2,-3,4]") "]", "detection 1 needs a \"bbox\"");
    assert_reads("[" RESULT("9", "[1,2,1e999,4]") "]", "detection 1 needs a \"bbox\"");
    assert_reads("[{\"image_id\": 9, \"category_id\": 0, \"bbox\": [1,2,3,4]}]", "no \"score\"");
    assert_reads("[" RESULT("9", "[1,2,3,4]"), "not valid UTF-8 JSON");
    assert_reads("[]", "holds no detections");
    g_autofree char *deep = g_strnfill(100000, '[');
    assert_reads(deep, "nested more than");
}

Test(coco_results, names_come_by_rising_id)
{
    write_text(
        "truth.json",
        "{\"info\": {\"id\": 1}, \"licenses\": [{\"id\": 1}], \"annotations\": [{\"id\": 1}],"
        " \"images\": [{\"id\": 10, \"file_name\": \"b.jpg\", \"extra\": {\"id\": 3}},"
        "              {\"id\": 9, \"file_name\": \"a.jpg\"}],"
        " \"categories\": [{\"id\": 0, \"name\": \"ripe\"}]}");
    g_autoptr(CocoNames) names = coco_names_read("truth.json", &(Error){0});
    cr_assert(names && names->images->len == 2 && names->categories->len == 1);
    cr_assert_str_eq(g_array_index(names->images, CocoEntry, 1).id, "10");
    cr_assert_str_eq(g_array_index(names->images, CocoEntry, 1).name, "b.jpg");
}

Test(coco_results, names_need_images_with_distinct_ids)
{
    Error error;
    write_text("list.json", "[{\"image_id\": 1}]");
    cr_assert_null(coco_names_read("list.json", &error));
    assert_contains(error.message, "list.json: has no \"images\"");
    write_text("twice.json", "{\"images\": [{\"id\": 1, \"file_name\": \"a\"},"
                             "              {\"id\": 1, \"file_name\": \"b\"}]}");
    cr_assert_null(coco_names_read("twice.json", &error));
    assert_contains(error.message, "share the id 1");
}
