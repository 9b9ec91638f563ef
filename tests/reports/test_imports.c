// Other detectors' results as their tools really write them.
#include "tests/ingest/folder.h"
#include "tests/reports/scored.h"

enum { NUMBERED = 12 };

// Photos 1.jpg to 12.jpg, with a ripe and an unripe fruit that lie elsewhere in each. Sorted as
// text, as truth.json numbers them, 10.jpg comes second.
static void make_numbered_photos(void)
{
    sandbox_enter();
    json_t *images = json_array();
    for (int photo = 1; photo <= NUMBERED; photo++) {
        g_autofree char *stem = g_strdup_printf("p/%d", photo);
        g_autofree char *boxes =
            g_strdup_printf("ripe %d 10 %d 40, unripe %d 80 %d 110", 12 * photo, 12 * photo + 10,
                            12 * photo, 12 * photo + 10);
        write_labelled(stem, photo, boxes);
        g_autofree char *name = g_strdup_printf("%d.jpg", photo);
        const int id = photo == 1 ? 1 : photo < 10 ? photo + 3 : photo - 8;
        json_array_append_new(images, json_pack("{si ss}", "id", id, "file_name", name));
    }
    g_autoptr(json_t) truth = json_pack("{so s[{si ss} {si ss}]}", "images", images, "categories",
                                        "id", 1, "name", "ripe", "id", 2, "name", "unripe");
    cr_assert(!json_dump_file(truth, "truth.json", 0));
    write_text("data.yaml", "names: [ripe, unripe]\n");
    shell_ok("cit-ingest p");
}

TestSuite(imports, .init = make_numbered_photos, .fini = sandbox_leave);

// How a perfect detector's results are written.
typedef struct {
    bool by_id;       // and not by stem
    int ripe, unripe; // their category ids
    bool corners;
    bool track_ids; // in place of scores
    double score;
} Style;

static void write_results(Style style)
{
    const double score = style.score ? style.score : 0.9;
    g_autoptr(json_t) found = json_array();
    for (int photo = 1; photo <= NUMBERED; photo++) {
        const int id = photo == 1 ? 1 : photo < 10 ? photo + 3 : photo - 8, x = 12 * photo;
        for (int y = 10; y <= 80; y += 70)
            json_array_append_new(
                found, json_pack("{si si sf s[iiii]}", "image_id", style.by_id ? id : photo,
                                 "category_id", y == 10 ? style.ripe : style.unripe, "score",
                                 style.track_ids ? photo + y : score, "bbox", x, y,
                                 10 + style.corners * x, 30 + style.corners * y));
    }
    cr_assert(!json_dump_file(found, "found.json", 0));
}

#define WITH_TRUTH "cit-eval --json --detections found.json --coco truth.json"
#define WITH_CLASSES "cit-eval --json --detections found.json --classes data.yaml"

static void assert_perfect(const char *command)
{
    static int number;
    g_autoptr(json_t) scores = parsed(shell_ok("%s --name n%d", command, number++));
    cr_assert_float_eq(number_at(scores, "map50_95"), 1, 1e-9, "%s, import %d", command, number);
    assert_near(number_at(scores, "precision"), 1);
    assert_near(number_at(scores, "photos"), NUMBERED);
}

static void assert_refused(const char *command, const char *words)
{
    const Outcome outcome = shell("%s", command);
    cr_assert_eq(outcome.status, 1, "%s", outcome.out);
    assert_contains(outcome.err, words);
}

Test(imports, image_ids_may_be_stems_and_classes_may_count_from_0_or_1)
{
    for (int first = 0; first <= 1; first++) {
        write_results((Style){.ripe = first, .unripe = first + 1});
        assert_perfect(WITH_TRUTH);
        assert_perfect(WITH_CLASSES);
    }
    write_results((Style){.by_id = true, .ripe = 1, .unripe = 2});
    assert_perfect(WITH_TRUTH);
    assert_refused(WITH_CLASSES, "add --coco");
    assert_refused("sed -i 's/\"image_id\": 5/&5/' found.json && " WITH_TRUTH,
                   "image_id '55', which is not in truth.json");
}

Test(imports, classes_in_another_order_need_their_list)
{
    write_results((Style){.ripe = 2, .unripe = 1});
    assert_refused(WITH_TRUTH, "add --classes");
    write_text("data.yaml", "names: [unripe, ripe]\n");
    assert_perfect(WITH_TRUTH " --classes data.yaml");
}

Test(imports, percent_is_read_and_track_ids_and_corners_are_refused)
{
    write_results((Style){.by_id = true, .ripe = 1, .unripe = 2, .score = 90});
    assert_perfect(WITH_TRUTH " --conf 0.9");
    write_results((Style){.by_id = true, .ripe = 1, .unripe = 2, .score = -1.5});
    assert_refused(WITH_TRUTH, "confidences from 0 to 1");
    write_results((Style){.by_id = true, .ripe = 1, .unripe = 2, .track_ids = true});
    assert_refused(WITH_TRUTH, "may be track ids");
    write_results((Style){.by_id = true, .ripe = 1, .unripe = 2, .corners = true});
    assert_refused(WITH_TRUTH, "not two corners");
}

Test(imports, a_part_that_the_detector_never_saw_is_not_scored_as_0)
{
    write_results((Style){.by_id = true, .ripe = 1, .unripe = 2});
    write_labelled("p/13", 13, "ripe 10 10 30 30");
    shell_ok("sed -i 's/\"images\": ./&{\"id\": 13, \"file_name\": \"13.jpg\"},/' truth.json"
             " && (echo photo,split; seq -f %%g,val 1 12; echo 13,test) >s.csv"
             " && cit-split --from s.csv");
    assert_refused(WITH_TRUTH, "no detections for the photos of test");
}

// `ending` follows each box.
static void write_yolo(const char *ending, bool both)
{
    for (int photo = 1; photo <= NUMBERED; photo++) {
        g_autofree char *path = g_strdup_printf("y/%d.txt", photo);
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i <= both; i++)
            g_string_append_printf(text, "%d %.9f %.9f 0.0625 0.25 %s\n", i,
                                   (12 * photo + 5) / 160.0, (25 + 70 * i) / 120.0, ending);
        write_text(path, text->str);
    }
}

#define FOLDER "cit-eval --detections y --classes data.yaml"

Test(imports, track_ids_are_no_scores_and_a_second_prediction_adds_nothing)
{
    write_yolo("17", true);
    assert_refused(FOLDER, "track id");
    write_yolo("0.8 17", true);
    assert_perfect(FOLDER " --json");
    assert_perfect("for f in y/*; do cat $f $f >t && mv t $f; done && " FOLDER " --json");
}

Test(imports, results_that_were_cut_short_say_so_and_lose_no_comparison)
{
    write_yolo("0.25", false);
    assert_contains(shell_ok(FOLDER " --name cut").out, "no detection scores under 0.25");
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --json"));
    assert_near(number_at(scores, "cut_score"), 0.25);
    assert_contains(shell_ok("cit-report --latex").out, "were cut short. Scores are");
    write_yolo("0.25", true);
    cr_assert_null(strstr(shell_ok(FOLDER " --name alike").out, "Cut short"));
    assert_contains(shell_ok("cit-report --compare cut alike").out, " both  -\n");
    write_yolo("0.01", true);
    assert_contains(shell_ok(FOLDER " --name whole && cit-report --compare cut whole").out,
                    " unclear  cut\n");
}

Test(imports, a_dense_tree_is_scored_whole)
{
    g_autoptr(GString) boxes = g_string_new(NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int i = 0; i < 1000; i++) {
        const int x = i % 40 * 4, y = i / 40 * 4;
        g_string_append_printf(boxes, "%sripe %d %d %d %d", i ? ", " : "", x, y, x + 3, y + 3);
        g_string_append_printf(lines, "0 %.9f %.9f 0.01875 0.025 0.9\n", (x + 1.5) / 160,
                               (y + 1.5) / 120);
    }
    write_voc_file("p/1.xml", "160 120", boxes->str);
    write_yolo("0.9", true);
    write_text("y/1.txt", lines->str);
    assert_perfect(FOLDER " --json");
    assert_contains(shell_ok("cit-eval").out, "with a cap of 2000 detections");
    assert_contains(shell_ok("sed -i '301,$d' y/1.txt && " FOLDER).out, "just 300 detections");
}
