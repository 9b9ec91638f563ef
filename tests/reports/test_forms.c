// Errors, the forms that a report takes, comparisons and YOLO's results, from end to end.
#include "tests/reports/scored.h"

static void make_run(void)
{
    make_scored_dataset();
    shell_ok("cit-split --from lists && " IMPORT);
}

TestSuite(forms, .init = make_run, .fini = sandbox_leave);

static const json_t *item(const json_t *object, const char *list, size_t index)
{
    const json_t *found = json_array_get(json_object_get(object, list), index);
    cr_assert(found, "%s has no item %zu", list, index);
    return found;
}

Test(forms, says_why_it_fails)
{
    write_labels(7, OBJECT("unripe", 10, 10, 30, 30));
    write_labels(8, OBJECT("unripe", 60, 60, 110, 110));
    g_autoptr(json_t) report = parsed(shell_ok("cit-report --errors --json"));
    const json_t *all = item(report, "errors", 0);
    assert_near(number_at(all, "missed"), 6);
    assert_near(number_at(all, "wrong_class"), 1);
    assert_near(number_at(all, "background"), 1);
    assert_near(number_at(all, "count_error"), 6.0 / 12);
    assert_near(number_at(all, "count_bias"), -4.0 / 12);
    g_autoptr(json_t) confusion = json_loads("[[10,0,0],[1,6,5],[1,0,0]]", 0, NULL);
    cr_assert(
        json_equal(json_object_get(json_object_get(report, "confusion"), "counts"), confusion));
    cr_assert_str_eq(text_at(item(report, "worst_photos", 0), "path"), "p/scene0007.jpg");
    cr_assert_str_eq(text_at(item(report, "likely_unlabelled", 0), "path"), "p/scene0008.jpg");
    assert_contains(shell_ok("cit-report --errors --csv").out, "\nother,coco,all,12,0.6,0.5");
    assert_contains(shell_ok("cit-report --errors").out, "Likely labelling misses");
}

Test(forms, names_stay_text)
{
    shell_ok("cit-ingest p --rename-class 'ripe=[<i>&%%_\\x' && for e in jpg xml; do"
             " mv p/scene0007.$e 'p/<b>\"7.'$e; done");
    const char *latex =
        shell_ok("cit-report --latex --protocol voc --html out/r.html --figures f").out;
    assert_contains(latex, "\n{[}\\textless{}i\\textgreater{}\\&\\%\\_\\textbackslash{}x & 12 &");
    assert_contains(latex, "by VOC 2010's rules; AP is a lower bound");
    const char *page = shell_ok("cat out/r.html f/*.svg").out;
    cr_assert(!strstr(page, "<i>") && !strstr(page, "<b>") && !strstr(page, "<script"));
    assert_contains(page, ">[&lt;i&gt;&amp;%_\\x</text>");
    assert_contains(page, "p/&lt;b&gt;&quot;7.jpg");
    assert_contains(page, "data:image/jpeg;base64,");
    shell_ok("head -c 4 f/confusion.pdf | grep -q PDF && head -c 4 f/confusion.png | grep -q PNG");
}

Test(forms, replaces_only_its_own_files)
{
    shell_ok("cit-report --html r.html && cit-report --html r.html && mkdir f && echo mine "
             ">f/map50.svg");
    assert_contains(shell("cit-report --html found.json").err, "cit did not write this file");
    assert_contains(shell("cit-report --figures f").err, "cit did not write this file");
    cr_assert_str_eq(shell_ok("cat f/map50.svg").out, "mine\n");
    cr_assert_eq(shell("cit-report --csv --latex").status, 2);
}

Test(forms, charts_are_never_taken_for_photos)
{
    shell_ok("cit-report --html p/paper/r.html --figures p/paper && cit-report --figures p/paper");
    cr_assert_str_eq(shell_ok("cit-ingest p >&2 && cit-list --json | wc -l").out, "18\n");
}

// It finds both fruit in photos 8 to 18, and nothing in photo 7.
static void import_yolo(void)
{
    shell_ok("mkdir y && for i in $(seq -f %%04g 8 18); do printf '\\357\\273\\277"
             "1 0.15625 0.15625 0.15625 0.15625 0,9\\r\\n\\r\\n0\\t0.6640625 0.6640625 0.390625 "
             "0.390625 0.8'"
             " >y/scene$i.txt; done && echo 'names: [Unripe, ripe]' >data.yaml"
             " && cit-eval --detections y/ --classes data.yaml");
}

Test(forms, imports_yolo_results)
{
    import_yolo();
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --run y --json"));
    assert_near(number_at(scores, "photos"), 12);
    assert_near(number_at(scores, "recall"), 11.0 / 12);
    assert_near(number_at(scores, "map50_95"), 92.0 / 101);
    const char *const faults[][2] = {{"0 0.5 0.5 0.1 0.1", "save_conf"},
                                     {"2 0.5 0.5 0.1 0.1 0.9", "--classes"},
                                     {"0 64 64 10 10 0.9", "not a fraction"}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        write_text("y/scene0007.txt", faults[i][0]);
        assert_contains(shell("cit-eval --detections y --classes data.yaml --name bad").err,
                        faults[i][1]);
    }
}

Test(forms, never_guesses_the_order_of_yolo_classes)
{
    import_yolo();
    const Outcome unnamed = shell("cit-eval --detections y --name z");
    cr_assert_eq(unnamed.status, 2);
    assert_contains(unnamed.err, "--classes FILE");
    g_autoptr(json_t) scores = parsed(shell_ok(
        "(echo unripe; echo ripe) >y/classes.txt && cit-eval --detections y --name z --json"));
    assert_near(number_at(scores, "recall"), 11.0 / 12);
    shell_ok(
        "rm y/* && echo 0 0.5 0.5 0.1 0.1 0.9 >y/scene0007.txt && sed -i s/unripe/ripe/ p/*.xml"
        " && cit-eval --detections y --name lone");
}

Test(forms, takes_suffixed_categories_as_their_class)
{
    import_yolo();
    g_autoptr(json_t) scores = parsed(shell_ok(
        "sed -i 's/^0/2/' y/scene001*.txt && echo 'names: [unripe, ripe_occ70_ovl20, unripe_occ30]'"
        " >data.yaml && cit-eval --detections y --classes data.yaml --name z --json"));
    assert_near(number_at(scores, "map50_95"), 92.0 / 101);
}

Test(forms, compares_on_shared_photos_with_paired_intervals)
{
    import_yolo();
    write_coco_truth(8, 1);
    // The same detections, but for photo 7, and with the photos in another order.
    shell_ok("sed -i -E 's/id\": ([89]),( \"(cat|file))/id\": 9\\1,\\2/g' found.json truth.json "
             "&& " IMPORT "2");
#define COMPARE "cit-report --compare other other2,y --by class"
    g_autoptr(json_t) compared = parsed(shell_ok(COMPARE " --json"));
    assert_near(number_at(item(compared, "runs", 0), "unshared"), 1);
    assert_near(number_at(item(compared, "rows", 2), "photos"), 11);
    assert_near(number_at(item(compared, "rows", 2), "map50"), 1);
    const json_t *same = item(compared, "differences", 0),
                 *better = item(compared, "differences", 1);
    cr_assert_lt(json_number_value(item(item(compared, "rows", 0), "map50_interval", 0)), 0.7);
    assert_near(json_number_value(item(same, "map50_interval", 0)), 0);
    assert_near(json_number_value(item(same, "map50_interval", 1)), 0);
    cr_assert_str_eq(text_at(better, "run"), "y");
    assert_near(number_at(better, "map50"), (1 - 55.0 / 101) / 2);
    cr_assert_gt(json_number_value(item(better, "map50_interval", 0)), 0);
    assert_contains(shell_ok(COMPARE " --html c.html").out, "  both  -\n");
    assert_contains(shell_ok(COMPARE " --csv").out, "\ny,other,test,coco,all,all,1,11,22,0.2277");

    g_autoptr(json_t) pooled = parsed(shell_ok("cit-report --compare other2+y --json"));
    const json_t *mean = item(pooled, "rows", 0);
    assert_near(number_at(mean, "map50"), 1 - number_at(better, "map50") / 2);
    assert_near(number_at(json_object_get(mean, "spread"), "map50"),
                number_at(better, "map50") / M_SQRT2);
    assert_contains(shell_ok("cit-report --compare other").out, "other2 minus other");
    const char *bands = shell_ok("cit-report --compare other y --by-occlusion").out;
    cr_assert(g_regex_match_simple("fruit's overlap\n.*\nother +R +75.0 .*\n +95% CI +\\d+-\\d+ "
                                   ".*\n +mAP50 +75.2 (.*\n){5}"
                                   "y +R +91.7 (.*\n){7} +photos +12 ",
                                   bands, 0, 0),
              "%s", bands);
    assert_contains(bands, "of overlap: 0 given, 24 estimated.");
    assert_contains(
        shell_ok("cit-tag --set behind=0 >&2 && cit-tag --set behind=0.9 p/scene0007.jpg >&2 && "
                 "cit-report --compare other y --by behind | grep '^ *photos'")
            .out,
        "* 1");
    const char *csv = shell_ok("cit-report --compare other y --by-occlusion --csv").out;
    cr_assert(g_regex_match_simple("fruit overlap,0-10%,1,12,24,(0.75247525,,){3},,0.750+,+0\\.",
                                   csv, 0, 0),
              "%s", csv);
    g_autoptr(json_t) by_band =
        parsed(shell_ok("cit-report --compare other y --by overlap --json"));
    const json_t *in_band = item(by_band, "band_differences", 5);
    cr_assert_str_eq(text_at(in_band, "by"), "fruit overlap");
    assert_near(number_at(in_band, "map50"), (92 - 76) / 101.0);
    cr_assert_eq(shell("cit-report --compare y y").status, 2);
}
