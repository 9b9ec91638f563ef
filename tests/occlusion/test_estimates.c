// The estimates of cit-tag, the roads by which people overrule them, and its pictures.
#include "image/decode.h"
#include "tests/support/json_output.h"
#include "tests/support/listing.h"

#include <math.h>

TestSuite(estimates, .init = sandbox_enter, .fini = sandbox_leave);

static const char first[] = "photos/scene0001.jpg";

// Each of `objects` is a class's name, and what else its element holds. All have the same box.
static void label(const char *path, const char *corners, const char *const objects[][2], int count)
{
    g_auto(GStrv) at = g_strsplit(corners, " ", 4);
    g_autoptr(GString) xml = g_string_new("<annotation>");
    for (int i = 0; i < count; i++)
        g_string_append_printf(xml,
                               "<object><name>%s</name>%s<bndbox><xmin>%s.%d</xmin><ymin>%s</ymin>"
                               "<xmax>%s</xmax><ymax>%s</ymax></bndbox></object>",
                               objects[i][0], objects[i][1], at[0], i, at[1], at[2], at[3]);
    write_text(path, g_string_append(xml, "</annotation>")->str);
}

static const json_t *agreement_on(const json_t *summary, const char *what)
{
    return json_object_get(json_object_get(summary, "agreement"), what);
}

Test(estimates, rendered_fruit_are_judged_closely_and_severe_ones_stay_severe)
{
    shell_ok("cit-synth photos --count 24 --size 320x320 --seed 77 && cit-ingest photos");
    json_auto_t *estimated = listing("");
    g_autoptr(json_t) summary = parsed(shell_ok("cit-tag --json --from photos/hidden-shares.csv"));
    json_auto_t *exact = listing("");
    double errors = 0, severe_misses = 0;
    int count = 0, severe = 0;
    const char *path;
    json_t *photo;
    json_object_foreach(exact, path, photo)
    {
        const json_t *truths = json_object_get(photo, "boxes");
        const json_t *estimates = json_object_get(json_object_get(estimated, path), "boxes");
        for (size_t i = 0; i < json_array_size(truths); i++, count++) {
            const double truth = number_at(json_array_get(truths, i), "occlusion");
            const double miss = number_at(json_array_get(estimates, i), "occlusion") - truth;
            errors += fabs(miss);
            severe_misses += truth > 0.6 ? miss : 0;
            severe += truth > 0.6;
        }
    }
    cr_assert_gt(severe, 5);
    cr_assert_lt(errors / count, 0.05);
    cr_assert_lt(fabs(severe_misses / severe), 0.05);
    const json_t *occlusion = agreement_on(summary, "occlusion");
    cr_assert_eq(number_at(occlusion, "fruit"), count);
    cr_assert_float_eq(number_at(occlusion, "mean_error"), errors / count, 1e-3);
    cr_assert_gt(number_at(occlusion, "rank_correlation"), 0.8);
    cr_assert_lt(number_at(agreement_on(summary, "behind"), "mean_error"), 0.03);
}

Test(estimates, threads_and_company_change_nothing_and_only_new_labels_are_judged_again)
{
    ingest_scenes(4);
    const char *together = shell_ok("OMP_NUM_THREADS=3 cit-list --json | head -1").out;
    shell_ok("mkdir -p alone/photos && cp photos/scene0001.* alone/photos");
    const Outcome alone = shell_ok("cd alone && cit-ingest photos >/dev/null && "
                                   "OMP_NUM_THREADS=1 cit-list --json");
    cr_assert_str_eq(alone.out, together);

    label_first_scene();
    // cit-list does not look for changes, so it would notice these only by opening them.
    const Outcome again = shell_ok("cit-ingest photos && mv photos away && cit-list");
    assert_contains(again.err, "scene0001.jpg");
    cr_assert_null(strstr(again.err, "scene0002.jpg"));
    cr_assert(isnan(listed_number(first, 0, "occlusion")));
    shell_ok("mv away photos");
    cr_assert_geq(listed_number(first, 0, "occlusion"), 0);
}

Test(estimates, a_fruit_too_small_to_judge_stays_unknown_even_if_flagged)
{
    ingest_scenes(2);
    label("photos/scene0001.xml", "10 10 20 20", (const char *const[][2]){{"ripe", ""}}, 1);
    label("photos/scene0002.xml", "10 10 20 20",
          (const char *const[][2]){{"ripe", "<occluded>1</occluded>"}}, 1);
    assert_contains(shell_ok("cit-tag").out, "too small to judge");
    cr_assert(isnan(listed_number(first, 0, "occlusion")));
    cr_assert_str_eq(listed_text(first, "subset"), "unknown");
    cr_assert(isnan(listed_number("photos/scene0002.jpg", 0, "occlusion")));
    cr_assert_str_eq(listed_text("photos/scene0002.jpg", "subset"), "occlusion");
}

Test(estimates, a_flag_bounds_the_estimate_unless_the_whole_folder_says_no)
{
    shell_ok("cit-synth photos --count 8 --size 256x256 && cit-ingest photos");
    const char *before = shell_ok("cit-list --json").out;
    json_auto_t *free_estimates = listing("");
    shell_ok("sed -i 's|</name>|&<occluded>0</occluded>|' photos/*.xml");
    assert_contains(shell_ok("cit-tag").out, "`occluded` is ignored");
    cr_assert_str_eq(shell_ok("cit-list --json").out, before);

    shell_ok("sed -i 's|<occluded>0|<occluded>1|' photos/scene000[1-4].xml");
    assert_contains(shell_ok("cit-tag --hidden-from 20%%").out, "`occluded` flags");
    json_auto_t *bounded = listing("");
    int raised = 0, lowered = 0;
    const char *path;
    json_t *photo;
    json_object_foreach(bounded, path, photo)
    {
        const json_t *now = json_object_get(photo, "boxes");
        const json_t *then = json_object_get(json_object_get(free_estimates, path), "boxes");
        const bool yes = strcmp(path, "photos/scene0005") < 0;
        for (size_t i = 0; i < json_array_size(now); i++) {
            const double fraction = number_at(json_array_get(now, i), "occlusion");
            const double estimate = number_at(json_array_get(then, i), "occlusion");
            cr_assert_eq(fraction >= 0.2, yes);
            cr_assert_eq(fraction == estimate, (estimate >= 0.2) == yes);
            raised += fraction > estimate;
            lowered += fraction < estimate;
        }
    }
    cr_assert(raised && lowered);
}

Test(estimates, class_suffixes_and_cvat_attributes_give_fractions)
{
    static const char *const objects[][2] = {
        {"ripe_occ70", ""},
        {"Ripe-OCC 70%", ""},
        {"ripe occlusion=0,7", ""},
        {"ripe_occ70_ovl20_behind5", ""},
        {"ripe", "<attributes><attribute><name>occlusion</name><value>70%</value></attribute>"
                 "</attributes>"},
        {"ripe_occ2", ""},
        {"ripe_occ170", ""},
        {"tomato2", ""},
    };
    shell_ok("cit-synth photos --count 1 --size 128x96");
    label("photos/scene0001.xml", "10 10 50 50", objects, G_N_ELEMENTS(objects));
    shell_ok("cit-ingest photos");
    json_auto_t *photos = listing("");
    const json_t *boxes = json_object_get(json_object_get(photos, first), "boxes");
    for (size_t i = 0; i < G_N_ELEMENTS(objects); i++) {
        const json_t *box = json_array_get(boxes, i);
        cr_assert_str_eq(text_at(box, "class"), i < 5 ? "ripe" : objects[i][0]);
        cr_assert(i >= 5 || number_at(box, "occlusion") == 0.7, "%s", objects[i][0]);
    }
    cr_assert_eq(number_at(json_array_get(boxes, 3), "overlap"), 0.2);
    cr_assert_eq(number_at(json_array_get(boxes, 3), "behind"), 0.05);
    assert_contains(shell("cit-check").out, "'ripe_occ2' is taken as a class");
}

Test(estimates, folders_sorted_by_subset_decide_but_one_namesake_does_not)
{
    shell_ok("cit-synth made --count 3 --size 128x96 && mkdir -p overlap/day1 && "
             "mv made/scene* overlap/day1 && cit-ingest overlap");
    cr_assert_null(strstr(shell_ok("cit-tag").out, "People chose"));
    shell_ok("cd overlap && mkdir -p 'Severe Overlap/images' clear && "
             "mv day1/scene0001.* Severe*/images && mv day1/scene0002.* clear");
    const Outcome sorted = shell_ok("cit-tag");
    assert_contains(sorted.out, "People chose the subset of 2");
    assert_contains(sorted.err, "overlap/day1: its name gives its photos no subset");
    cr_assert_null(strstr(sorted.err, "overlap/clear"));
    cr_assert_str_eq(listed_text("overlap/Severe Overlap/images/scene0001.jpg", "subset"),
                     "severe-overlap");
    cr_assert_str_eq(listed_text("overlap/clear/scene0002.jpg", "subset"), "clear");
    assert_contains(shell_ok("cit-tag --explain scene0002").out, "subset's folder");
    shell_ok("cit-tag --set subset=occlusion overlap/clear");
    cr_assert_str_eq(listed_text("overlap/clear/scene0002.jpg", "subset"), "occlusion");
}

static int width_of(const char *path)
{
    g_auto(Image) image = {0};
    PhotoInfo info;
    Error error;
    cr_assert(photo_load(path, 0, &image, &info, &error), "%s", error.message);
    return info.width;
}

Test(estimates, explain_names_the_rule_and_no_picture_replaces_a_users_file)
{
    ingest_scenes(2);
    label_first_scene();
    const Outcome outcome = shell_ok("cit-tag --set occlusion=0.7 --explain %s", first);
    assert_contains(outcome.out,
                    "severe-occlusion because over 30% of its occluded fruit (3 of 3)");
    assert_contains(outcome.out, "70.0% given");
    cr_assert_eq(width_of("cit-explain/scene0001.jpg"), 1600);
    shell_ok("cit-ingest .");
    cr_assert_eq(count_listed(""), 2);
    cr_assert_eq(shell("cit-tag --explain nobody").status, 1);

    shell_ok("cit-tag --sheet cit-explain/s.png && cit-tag --sheet cit-explain/s.png");
    cr_assert_gt(width_of("cit-explain/s.png"), 1000);
    assert_contains(shell("cit-tag --sheet %s", first).err, "did not draw this file");
    cr_assert_eq(width_of(first), 128);
    cr_assert_eq(shell("cit-tag --sheet s.txt").status, 2);
}
