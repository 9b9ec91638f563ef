// cit-eval and cit-report, from end to end.
#include "tests/reports/scored.h"

TestSuite(report, .init = make_scored_dataset, .fini = sandbox_leave);

static const json_t *entry(const json_t *report, const char *list, const char *by, const char *name)
{
    const json_t *entries = json_object_get(report, list);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *one = json_array_get(entries, i);
        if (g_str_equal(text_at(one, "by"), by) &&
            g_str_equal(text_at(one, g_str_equal(list, "rows") ? "slice" : "band"), name))
            return one;
    }
    cr_assert_fail("no %s %s in the %s", by, name, list);
    return NULL;
}

Test(report, scores_test_at_the_threshold_that_val_chose)
{
    g_autoptr(json_t) scores = parsed(shell_ok("cit-split --from lists >&2 && " IMPORT " --json"));
    cr_assert_str_eq(text_at(scores, "run"), "other");
    assert_near(number_at(scores, "photos"), 12);
    assert_near(number_at(scores, "threshold"), 0.6);
    assert_near(number_at(scores, "precision"), 1);
    assert_near(number_at(scores, "recall"), 0.75);
    assert_near(number_at(scores, "map50_95"), (1 + 51.0 / 101) / 2);
    assert_near(number_at(scores, "ap_small"), 1);
    cr_assert(isnan(number_at(scores, "ap_large")));

    g_autoptr(json_t) given = parsed(shell_ok("cit-eval --conf 0.7 --split train --json"));
    assert_near(number_at(given, "photos"), 4);
    assert_near(number_at(given, "recall"), 0.5);
    assert_contains(shell_ok("cit-eval --split all").out, "Flattered: 4 photos of train");
}

Test(report, never_tunes_on_test_and_scales_a_resized_export)
{
    write_coco_truth(8, 3);
    g_autoptr(json_t) scores = parsed(shell_ok("cit-split --from lists >&2 && " IMPORT " --json"));
    assert_near(number_at(scores, "threshold"), 0.25);
    assert_near(number_at(scores, "precision"), 17.0 / 28);
    assert_near(number_at(scores, "photos"), 11);
    assert_near(number_at(scores, "undetected"), 1);
    assert_contains(shell("cit-eval --split val").err, "has no detections for the photos of val");

    write_coco_truth(5, 3);
    g_autoptr(json_t) with_val = parsed(shell_ok(IMPORT " --json"));
    assert_near(number_at(with_val, "threshold"), 0.6);
    assert_near(number_at(with_val, "photos"), 12);
}

Test(report, follows_changed_labels_but_keeps_its_split)
{
    shell_ok("cit-split --from lists && " IMPORT " && cit-split --new --ratio 1:1:1");
    write_labels(7, OBJECT("ripe", 10, 10, 30, 30));
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --json"));
    assert_near(number_at(scores, "photos"), 12);
    assert_near(number_at(scores, "recall"), 18.0 / 23);
    assert_near(number_at(scores, "relabelled"), 1);

    g_autoptr(json_t) renamed =
        parsed(shell_ok("cit-ingest p --rename-class ripe=mature >&2 && cit-eval --json"));
    assert_near(number_at(renamed, "recall"), 18.0 / 23);
}

Test(report, leaves_out_and_counts_copies_of_train)
{
    shell_ok("cp p/scene0001.jpg p/scene0007.jpg && cit-split --from lists");
    g_autoptr(json_t) scores = parsed(shell_ok(IMPORT " --json"));
    assert_near(number_at(scores, "photos"), 11);
    assert_near(number_at(scores, "leaked"), 1);
    assert_contains(shell_ok("cit-report").out, "Left out: 1 photo");
    const Outcome all = shell_ok(
        "for i in 5 6; do cp p/scene0001.jpg p/scene000$i.jpg; done && " IMPORT " --split val");
    assert_contains(all.out, "nothing to score. Make a split without leaks with `cit-split --new`");
}

Test(report, an_import_repeats_but_never_replaces)
{
    const char *first = shell_ok(IMPORT).out;
    assert_contains(first, "on all labelled photos");
    cr_assert_str_eq(shell_ok(IMPORT).out, first);
    assert_contains(shell("sed -i s/0.9/0.8/ found.json; " IMPORT).err, "already a run 'other'");
    assert_contains(shell("sed -i s/ipe/x/g truth.json; " IMPORT "2").err,
                    "none of its categories");
    assert_contains(shell("sed -i s/scene/x/g truth.json; " IMPORT "2").err, "none of its images");
    assert_contains(shell("cit-eval --run other2").err, "the runs are: other\n");
    cr_assert_str_eq(shell_ok("cit-eval").out, first);
    cr_assert_eq(shell("cit-eval --detections found.json").status, 2);
}

Test(report, refuses_yolo_results_for_a_few_photos_until_there_is_a_split)
{
#define IMPORT_YOLO "cit-eval --detections y --json"
    shell_ok("mkdir y && (echo ripe; echo unripe) >y/classes.txt"
             " && echo 0 0.5 0.5 0.1 0.1 0.9 >y/scene0007.txt");
    const Outcome few = shell(IMPORT_YOLO);
    cr_assert_eq(few.status, 1);
    assert_contains(few.err, "no file for 17 of the 18");
    g_autoptr(json_t) whole = parsed(shell_ok(
        "cp -r y z && touch $(seq -f z/scene%%04g.txt 1 18) && cit-eval --detections z --json"));
    assert_near(number_at(whole, "photos"), PHOTOS);
    g_autoptr(json_t) test = parsed(shell_ok("cit-split --from lists >&2 && " IMPORT_YOLO));
    assert_near(number_at(test, "photos"), 12);
}

Test(report, knows_photos_by_the_names_that_an_export_gave_them)
{
    shell_ok("mkdir p/b && for e in jpg xml; do mv p/scene0002.$e p/b/scene0001.$e; done"
             " && cit-split --ratio 1:0:0 && cit-export --format coco --out ex");
    // The export's own boxes, as detections.
    g_autoptr(json_t) scores =
        parsed(shell_ok("t=$(find ex -name '*train*.json') && grep -q p-b-scene0001 $t"
                        " && sed 's/\"bbox\"/\"score\":1,&/' $t >own.json"
                        " && cit-eval --detections own.json --coco $t --split train --json"));
    assert_near(number_at(scores, "photos"), PHOTOS);
    assert_near(number_at(scores, "map50_95"), 1);
}

Test(report, breaks_down_by_subset_band_and_tag)
{
    g_autoptr(GString) fractions = g_string_new("photo,xmin,ymin,xmax,ymax,occlusion\n");
    g_autoptr(GString) tags = g_string_new("photo,weather\n");
    for (int photo = 7; photo <= PHOTOS; photo++) {
        g_string_append_printf(fractions, "scene%04d,10,10,30,30,0\nscene%04d,60,60,110,110,%s\n",
                               photo, photo, photo % 2 ? "0.8" : "0.6");
        if (photo < 10)
            g_string_append_printf(tags, "scene%04d,=rain and a very long remark about it\n",
                                   photo);
    }
    write_text("shares.csv", fractions->str);
    write_text("tags.csv", tags->str);
    shell_ok("cit-split --from lists && cit-tag --from shares.csv && cit-tag --from tags.csv "
             "&& " IMPORT);
#define REPORT "cit-report --by-occlusion --by size --by weather,class"
    g_autoptr(json_t) report = parsed(shell_ok(REPORT " --json"));

    const json_t *severe = entry(report, "rows", "subset", "severe-occlusion");
    assert_near(number_at(severe, "photos"), 6);
    assert_near(number_at(severe, "map50"), 0.5);
    cr_assert(json_is_true(json_object_get(severe, "too_small")));
    assert_near(number_at(entry(report, "rows", "subset", "occlusion"), "map50"), 1);
    cr_assert(isnan(number_at(entry(report, "rows", "subset", "overlap"), "map50")));
    assert_near(number_at(entry(report, "rows", "size", "medium"), "recall"), 0.5);
    assert_near(number_at(entry(report, "rows", "weather,class", "(none), unripe"), "recall"),
                5.0 / 9);

    const json_t *unripe = entry(report, "rows", "class", "unripe");
    const json_t *interval = json_object_get(unripe, "map50_interval");
    cr_assert_lt(json_number_value(json_array_get(interval, 0)), 0.4);
    cr_assert_gt(json_number_value(json_array_get(interval, 1)), 0.6);
    const json_t *three_groups =
        entry(report, "rows", "weather,class", "=rain and a very long remark about it, ripe");
    cr_assert(json_is_null(json_object_get(three_groups, "map50_interval")));

    assert_near(number_at(entry(report, "bands", "occlusion", "30-60%"), "recall"), 1);
    assert_near(number_at(entry(report, "bands", "occlusion", "over 60%"), "recall"), 0);
    assert_near(number_at(entry(report, "bands", "overlap", "0-10%"), "fruit"), 24);
    assert_near(number_at(entry(report, "bands", "occlusion", "30-60%"), "map50"), 1);
    assert_near(number_at(entry(report, "bands", "occlusion", "over 60%"), "map50"), 0);
    assert_near(number_at(entry(report, "bands", "occlusion", "over 60%"), "groups"), 6);
    shell_ok("cit-tag --set behind=0.2");
    g_autoptr(json_t) behind = parsed(shell_ok("cit-report --by behind --json"));
    assert_near(number_at(entry(behind, "bands", "behind", "10-30%"), "given"), 24);

    g_auto(GStrv) lines = g_strsplit(shell_ok(REPORT).out, "\n", -1);
    for (int i = 0; lines[i]; i++)
        cr_assert_leq(g_utf8_strlen(lines[i], -1), 100, "%s", lines[i]);
    const char *csv = shell_ok(REPORT " --csv").out;
    assert_contains(csv, "\nother,test,subset,overlap,0,0,true,0.6,,,");
    assert_contains(csv, "\"'=rain and");
    assert_contains(shell("cit-report --by wether").err, "weather");
}

Test(report, subsets_keep_their_names_and_say_where_their_fractions_came_from)
{
    shell_ok("cit-split --from lists && cit-tag --set occlusion=0.9 && " IMPORT);
    const char *crossed = shell_ok("cit-report --by subset,class").out;
    assert_contains(crossed, "\nsevere-occlusion, unripe ");
    assert_contains(crossed, "No room for AP-S, AP-M, AP-L");
    assert_contains(crossed, "occlusion: 24 given, 0 estimated; of overlap: 0 given, 24 estimated");
    assert_contains(shell_ok("cit-report --errors").out, "occlusion: 24 given");
    cr_assert_null(strstr(shell_ok("cit-report").out, "No room"));
}

Test(report, a_slice_without_fruit_has_no_precision)
{
    shell_ok("cit-split --from lists && " IMPORT);
    for (int photo = 7; photo <= PHOTOS; photo++)
        write_labels(photo, OBJECT("ripe", 10, 10, 30, 30));
    g_autoptr(json_t) report = parsed(shell_ok("cit-report --by size --json"));
    cr_assert(json_is_null(json_object_get(entry(report, "rows", "size", "medium"), "precision")));
    assert_near(number_at(entry(report, "rows", "all", "all"), "precision"), 12.0 / 18);
}
