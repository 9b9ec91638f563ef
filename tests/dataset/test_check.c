// cit-check, cit-screen, and the commands that show the dataset.
#include "dataset/check/class_slips.h"
#include "tests/ingest/folder.h"

#define TWO "ripe 20 10 60 50, unripe 70 60 110 100"

TestSuite(check, .init = sandbox_enter, .fini = sandbox_leave);

static int found(const char *kind)
{
    g_autoptr(json_t) findings = parsed(shell_ok("cit-check --json"));
    return (int)number_at(json_object_get(findings, "counts"), kind);
}

static void write_unrelated(int count)
{
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("p/m%d.jpg", i);
        write_photo(path, (PatternView){.seed = 100 + i});
    }
}

Test(check, copies_of_every_kind_are_found_and_other_photos_are_not)
{
    write_unrelated(40);
    write_photo("p/a.jpg", (PatternView){.seed = 1});
    write_photo("p/m1-small.jpg", (PatternView){.seed = 1, .width = 64, .height = 36});
    write_photo("p/m2-coarse.jpg", (PatternView){.seed = 1, .quality = 15, .gain = 0.8});
    write_photo("p/x1.jpg", (PatternView){.seed = 2});
    write_photo("p/x2.jpg", (PatternView){.seed = 2, .pan = 0.07});
    write_photo("p/y-black.jpg", (PatternView){.seed = 3, .gain = 0.005});
    write_photo("p/y-white.jpg", (PatternView){.seed = 4, .gain = 100});
    const char *said =
        shell_ok("cp p/a.jpg p/z.jpg && cit-ingest p && cit-check --strict --all").out;
    assert_contains(said, "p/z.jpg: a copy of p/a.jpg");
    assert_contains(said, "p/m1-small.jpg: nearly the same as p/a.jpg");
    assert_contains(said, "p/m2-coarse.jpg: nearly the same as p/a.jpg");
    assert_contains(said, "p/x2.jpg: nearly the same as p/x1.jpg");
    cr_assert_eq(found("near-duplicate"), 3);
}

Test(check, mirrored_and_turned_copies_are_found_but_not_screened_out)
{
    write_unrelated(20);
    for (int pose = 1; pose < 8; pose++) {
        g_autofree char *path = g_strdup_printf("p/posed%d.jpg", pose);
        write_photo(path, (PatternView){.seed = 100 + pose,
                                        .mirrored = pose & 1,
                                        .upside_down = pose & 2,
                                        .transposed = pose & 4});
    }
    assert_contains(shell_ok("cit-ingest p && cit-check --all").out,
                    "p/posed5.jpg: nearly the same as p/m5.jpg");
    cr_assert_eq(found("near-duplicate"), 7);
    cr_assert_str_eq(shell_ok("cit-screen >&2 && cit-list --paths --state excluded").out, "");
}

Test(check, screening_keeps_the_best_of_each_pose_whichever_is_best_of_all)
{
    write_unrelated(8);
    for (int pose = 0; pose < 8; pose++)
        for (int small = 0; small < 2; small++) {
            g_autofree char *path = g_strdup_printf("p/%s%d.jpg", small ? "small" : "large", pose);
            const int side = small ? 120 : 160 + pose;
            write_photo(path, (PatternView){1, side, side, .mirrored = pose & 1,
                                            .upside_down = pose & 2, .transposed = pose & 4});
        }
    const char *said = shell_ok("cit-ingest p && cit-screen --only duplicates").out;
    for (int pose = 0; pose < 8; pose++) {
        g_autofree char *line =
            g_strdup_printf("p/small%d.jpg: near-duplicate of p/large%d.jpg", pose, pose);
        assert_contains(said, line);
    }
    assert_contains(said, "Set aside: 8");
}

Test(check, a_walk_along_a_row_is_not_one_group)
{
    for (int i = 0; i < 60; i++) {
        g_autofree char *path = g_strdup_printf("p/%02d.jpg", i);
        write_photo(path, (PatternView){.pan = 0.02 * i});
    }
    g_autoptr(json_t) findings = parsed(shell_ok("cit-ingest p >&2 && cit-check --json"));
    const json_t *problems = json_object_get(findings, "problems");
    cr_assert_gt(json_array_size(problems), 45);
    for (size_t i = 0; i < json_array_size(problems); i++) {
        const json_t *problem = json_array_get(problems, i);
        const long frames = strtol(text_at(problem, "path") + 2, NULL, 10) -
                            strtol(text_at(problem, "photo") + 2, NULL, 10);
        cr_assert_leq(0.02 * frames, 0.4);
    }
}

Test(check, disagreements_slips_and_double_boxes)
{
    write_labelled("p/a", 1, TWO);
    write_labelled("p/b", 1, "unripe 21 10 60 50, ripe 120 5 150 35");
    write_photo("p/c.jpg", (PatternView){.seed = 1, .width = 80, .height = 60});
    write_voc_file("p/c.xml", "80 60", "ripe 10 5 30 25, unripe 35 30 55 50");
    write_labelled("p/d", 2,
                   "rpie 1 1 9 9, stage1 20 20 60 60, stage2 20 21 60 60, un-ripe 90 9 99 19");
    cr_assert_eq(shell("cit-ingest p && cit-check --strict").status, 1);
    const char *said = shell_ok("cit-check").out;
    assert_contains(
        said, "p/b.jpg: its labels differ from those of p/a.jpg: 1 only here, 1 only there, 1 of");
    assert_contains(said, "p/d.xml: 'rpie' (1 in all) looks like 'ripe' (3)");
    assert_contains(said, "--rename-class 'un-ripe=unripe'");
    assert_contains(said, "p/d.xml: two boxes (stage1, stage2)");
    cr_assert(found("disagreement") == 1 && found("class-slip") == 2 && found("double-box") == 1);
}

Test(check, classes_that_people_tell_apart_are_no_slips)
{
    const char *classes[][2] = {
        {"grade A", "grade B"},      {"grade_a", "grade_b"},  {"gradeA", "gradeB"},
        {"gradea", "gradeb"},        {"A grade", "B grade"},  {"grade A+", "grade A"},
        {"grade A-", "grade A"},     {"stage10", "stage1"},   {"stage ii", "stage iii"},
        {"stage VII", "stage VIII"}, {"size XL", "size XXL"}, {"bud", "bug"},
        {"appleA", "apple"},         {"1-1", "11"},           {"A级果", "B级果"},
        {"红苹果", "青苹果"}};
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        cr_assert_not(class_is_slip_for(classes[i][0], 1, classes[i][1], 1000), "%s",
                      classes[i][0]);
    const char *slips[][2] = {{"aple", "apple"},    {"Oragne", "orange"},
                              {"rip", "ripe"},      {"green applle", "green apple"},
                              {"яблако", "яблоко"}, {"peach", "beach"}};
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        cr_assert(class_is_slip_for(slips[i][0], 5, slips[i][1], 100), "%s", slips[i][0]);
        cr_assert_not(class_is_slip_for(slips[i][0], 80, slips[i][1], 100), "%s", slips[i][0]);
    }
    cr_assert(class_is_slip_for("apples", 80, "apple", 100));
    cr_assert(class_is_slip_for("grade_A", 80, "grade A", 100));
}

Test(check, a_finding_is_said_once_with_a_count_and_examples)
{
    write_labelled("p/a", 1, TWO);
    write_voc_file("p/gone.xml", "160 120", TWO);
    shell_ok("cd p && for i in $(seq 10 39); do cp gone.xml gone$i.xml && cp a.jpg copy$i.jpg; done"
             " && echo > torn.jpg");
    const char *outputs[] = {shell_ok("cit-ingest p").err, shell_ok("cit-check").out};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        const char *cause = strstr(outputs[i], "no photo has this name");
        cr_assert(cause && !strstr(cause + 1, "no photo has this name"), "%s", outputs[i]);
        assert_contains(cause,
                        "and 30 more like this: p/gone10.xml, p/gone11.xml, p/gone12.xml, ...");
        assert_contains(cause, "p/torn.jpg: ");
        assert_contains(cause, "`cit-check --all`");
    }
    assert_contains(strstr(outputs[1], "Files that cannot be used: 32"), "Duplicates: 30");
    cr_assert_lt(strtol(shell_ok("cit-check | wc -l").out, NULL, 10), 15);
    cr_assert_str_eq(shell_ok("cit-check --all | grep -c '^  p/'").out, "62\n");
    g_autoptr(json_t) findings = parsed(shell_ok("cit-check --json"));
    cr_assert_eq(json_array_size(json_object_get(findings, "problems")), 62);
}

Test(check, two_label_files_that_agree_are_no_problem)
{
    write_labelled("p/a", 1, TWO);
    write_text("p/a.txt", "1 0.5625 0.666667 0.25 0.333333\n0 0.253 0.25 0.25 0.333333\n");
    write_photo("p/b.jpg", (PatternView){.seed = 2});
    write_voc_file("one/b.xml", "160 120", TWO);
    write_voc_file("two/b.xml", "160 120", "Unripe 70 60 110 100, ripe 21 11 60 50");
    shell_ok("cit-ingest p --labels one --labels two && cit-check --strict");
    write_text("p/classes.txt", "ripe\nunripe\n");
    assert_contains(shell_ok("cit-ingest && cit-check").out, "No problems");
    write_text("p/classes.txt", "unripe\nripe\n");
    assert_contains(shell_ok("cit-ingest && cit-check").out, "p/a.txt: not used");
    write_voc_file("two/b.xml", "160 120", "unripe 70 60 110 100, ripe 24 10 60 50");
    shell_ok("cit-ingest");
    assert_photo("p/b.jpg", "broken", NULL);
}

Test(check, leaks_in_the_users_folders_and_then_in_their_split)
{
    write_labelled("test/d/train/a", 1, TWO);
    write_labelled("test/d/train/b", 2, TWO);
    write_labelled("test/d/val/a", 1, TWO);
    write_labelled("test/d/val/c", 3, TWO);
    write_labelled("test/d/test/e", 0, TWO);
    write_photo("test/d/test/e.jpg", (PatternView){.seed = 2, .quality = 40});
    const char *steps[] = {"cit-ingest test/d", "cit-split --from test/d"};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        const char *said = shell_ok("%s >&2 && cit-check", steps[i]).out;
        assert_contains(said, "val/a.jpg: in val, but a copy of test/d/train/a.jpg, in train");
        assert_contains(said, "e.jpg: in test, but nearly the same as test/d/train/b.jpg");
        assert_contains(said, "1 of the 3 val and test photos are copies");
    }
    shell_ok("cit-screen && cit-check --strict");
    cr_assert_str_eq(shell_ok("cit-list --paths --state excluded").out,
                     "test/d/test/e.jpg\ntest/d/val/a.jpg\n");
}

static const char *excluded(void)
{
    return shell_ok("cit-list --paths --state excluded").out;
}

static void write_spoilt(void)
{
    write_unrelated(8);
    write_photo("p/blur.jpg", (PatternView){.seed = 1, .blurred = true});
    write_photo("p/dark.jpg", (PatternView){.seed = 2, .gain = 0.15});
    write_photo("p/white.jpg", (PatternView){.seed = 3, .gain = 3.5});
    write_photo("p/a-small.jpg", (PatternView){.seed = 100, .width = 120, .height = 90});
    write_photo("p/hard.jpg", (PatternView){.seed = 4, .blurred = true});
    write_voc_file("p/hard.xml", "160 120", TWO);
    shell_ok("cit-ingest p");
}

Test(check, screening_gives_reasons_spares_labels_and_comes_undone)
{
    write_spoilt();
    const char *all = "p/a-small.jpg\np/blur.jpg\np/dark.jpg\np/white.jpg\n";
    assert_contains(shell_ok("cit-screen --dry-run").out,
                    "Would set aside: 4 (1 blurred, 2 badly exposed, 1 duplicate)");
    cr_assert_str_eq(excluded(), "");
    assert_contains(shell_ok("cit-screen").err, "labelled and so kept: 1");
    cr_assert_str_eq(excluded(), all);
    assert_contains(shell_ok("cit-list").out, "near-duplicate of p/m0.jpg");
    assert_contains(shell_ok("cit-screen").out, "Set aside: 0");

    assert_contains(shell_ok("cit-screen --labelled").out, "p/hard.jpg: blurred");
    assert_contains(shell_ok("cit-screen --undo").out, "Took back: 1");
    cr_assert_str_eq(excluded(), all);
    shell_ok("cit-screen --undo-all && cit-screen --only exposure --min-highlights 0");
    cr_assert_str_eq(excluded(), "p/white.jpg\n");
}

Test(check, a_duplicate_comes_back_when_its_keeper_is_deleted)
{
    write_labelled("p/a", 1, TWO);
    write_labelled("p/a-copy", 1, TWO);
    shell_ok("cit-ingest p && cit-screen");
    cr_assert_str_eq(excluded(), "p/a-copy.jpg\n");
    shell_ok("rm p/a.* && cit-ingest");
    assert_photo("p/a-copy.jpg", "labelled", TWO);
}

Test(check, a_person_overrules_screening)
{
    write_spoilt();
    shell_ok("cit-screen && cit-screen --keep p/white.jpg && cit-screen --exclude 'a pear tree' "
             "p/m1.jpg");
    write_voc_file("p/dark.xml", "160 120", TWO);
    write_voc_file("p/m1.xml", "160 120", TWO);
    write_photo("p/blur.jpg", (PatternView){.seed = 1});
    shell_ok("cit-screen");
    cr_assert_str_eq(excluded(), "p/a-small.jpg\np/m1.jpg\n");
    assert_contains(shell_ok("cit-list --state excluded").out, "a pear tree");
    cr_assert_eq(shell("cit-screen --exclude all").status, 2);
}

Test(check, a_set_that_is_all_soft_or_dim_is_judged_by_its_own_standard)
{
    for (int i = 0; i < 6; i++) {
        g_autofree char *path = g_strdup_printf("p/%d.jpg", i);
        write_photo(path, (PatternView){.seed = i, .blurred = true, .gain = 0.3});
    }
    assert_contains(shell_ok("cit-ingest p && cit-screen").out, "Set aside: 0");
}

Test(check, filters_combine_and_name_what_there_is)
{
    write_labelled("p/one/a", 1, TWO);
    write_labelled("p/one/b", 2, "ripe 1.25 0 9.0625 9");
    write_labelled("p/two/c", 3, "");
    shell_ok("cp '%s' p/two/d.heic && cit-ingest p",
             source_path("tests/image/pictures/turned.heic"));
    assert_photo("p/one/b.jpg", "labelled", "ripe 1.25 0 9.0625 9");
    const char *cases[][2] = {
        {"--class UNRIPE", "p/one/a.jpg\n"},
        {"--subset empty", "p/two/c.jpg\n"},
        {"--state broken,Unlabelled", "p/two/d.heic\n"},
        {"--tag date=2024-10-05 --tag hour=14", "p/two/d.heic\n"},
        {"--tag folder=p/two --tag folder=p/x --state labelled", "p/two/c.jpg\n"},
        {"--split train", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_assert_str_eq(shell_ok("cit-list --paths %s", cases[i][0]).out, cases[i][1]);
    assert_contains(shell("cit-list --class pear").err, "it has: ripe, unripe");
    assert_contains(shell("cit-list --tag weather").err, "it has: folder, date, hour");
}

Test(check, status_counts_and_gives_the_next_step)
{
    write_photo("p/a.jpg", (PatternView){0});
    assert_contains(shell_ok("cit-ingest p && cit-status").out, "Next: `cit-prelabel`");
    write_labelled("p/b", 1, TWO);
    assert_contains(shell_ok("cit-ingest && cit-status").out, "Next: `cit-prelabel`");
    g_autoptr(json_t) status = parsed(shell_ok("cit-split --ratio 1:0:0 >&2 && cit-status --json"));
    cr_assert(number_at(status, "photos") == 2 && number_at(status, "fruit") == 2);
    cr_assert_eq(number_at(json_object_get(status, "states"), "unlabelled"), 1);
    cr_assert_eq(number_at(json_object_get(status, "classes"), "unripe"), 1);
    cr_assert_eq(number_at(json_object_get(status, "split"), "train"), 1);
    cr_assert_str_eq(text_at(status, "next"), "`cit-train`");
}
