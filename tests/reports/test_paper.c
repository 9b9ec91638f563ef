// What a paper needs of a report: groups, the right table first, another IoU, LaTeX and methods.
#include "base/version.h"
#include "tests/reports/scored.h"

static void make_run(void)
{
    make_scored_dataset();
    shell_ok("cit-split --from lists && " IMPORT);
}

TestSuite(paper, .init = make_run, .fini = sandbox_leave);

Test(paper, states_groups_and_f1)
{
    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --json"));
    assert_near(number_at(scores, "f1"), 2 * 0.75 / 1.75);
    assert_near(number_at(scores, "groups"), 12);
    assert_contains(shell_ok("cit-split --new --ratio 1:0:1 --group-by '^scene...' >&2 && " IMPORT
                             "2 --split all")
                        .out,
                    "18 photos in 2 independent groups");
}

static bool bands_come_first(void)
{
    const char *text = shell_ok("cit-report --by-occlusion").out;
    const char *bands = strstr(text, "Accuracy by how hidden"),
               *rows = strstr(text, "Accuracy by subset and class");
    cr_assert(bands && rows, "%s", text);
    g_autoptr(json_t) report = parsed(shell_ok("cit-report --by-occlusion --json"));
    cr_assert_str_eq(text_at(report, "leads"), bands < rows ? "bands" : "rows");
    return bands < rows;
}

Test(paper, leads_with_the_table_that_the_data_supports)
{
    shell_ok("(echo photo,xmin,ymin,xmax,ymax,occlusion; seq -f scene%%04g,10,10,30,30,0 18;"
             " seq -f scene%%04g,60,60,110,110,0.8 18) >f.csv && cit-tag --from f.csv");
    cr_assert(bands_come_first());
    // One subset of five, against one band of eight.
    shell_ok("cit-tag --set occlusion=0.9 && cit-tag --set overlap=0.2 p/scene000[789].jpg && "
             "cit-tag --set occlusion=0.4 p/scene001[678].jpg"
             " && cit-tag --set subset=occlusion");
    cr_assert_not(bands_come_first());
}

// Each label's sides are 1.6 times its detection's, so their IoU is 0.39.
static void loosen_labels(void)
{
    for (int photo = 1; photo <= PHOTOS; photo++)
        write_labels(photo, OBJECT("ripe", 4, 4, 36, 36) OBJECT("unripe", 45, 45, 125, 125));
}

Test(paper, names_two_styles_of_box_and_another_iou_finds_the_fruit)
{
    cr_assert_null(strstr(shell_ok("cit-eval").out, "styles"));
    loosen_labels();
    const char *text = shell_ok("cit-eval | tr '\\n' ' '").out;
    assert_contains(
        text, "the labels are looser than the detections of the same fruit, with sides 1.60 times");
    assert_contains(text, "would score mAP50 75.2");
    assert_contains(text, "`--iou 0.2`");

    g_autoptr(json_t) scores = parsed(shell_ok("cit-eval --iou 0.3 --json"));
    assert_near(number_at(scores, "map50"), 0);
    assert_near(number_at(scores, "map50_95"), 0);
    assert_near(number_at(scores, "map_at_iou"), (1 + 51.0 / 101) / 2);
    assert_near(number_at(scores, "recall"), 0.75);
    assert_near(number_at(scores, "threshold"), 0.6);
    assert_near(number_at(json_object_get(scores, "box_style"), "label_side"), 1.6);
    const char *tables = shell_ok("cit-report --iou 0.3 --errors").out;
    cr_assert(g_regex_match_simple("F1 +mAP30 (?s).*\nall +24 +18 +6 +0 +0 ", tables, 0, 0), "%s",
              tables);
    cr_assert_eq(shell("cit-eval --iou 30").status, 2);
}

static void assert_fit_for_a_paper(const char *options)
{
    const char *latex = shell_ok("cit-report --latex --by-occlusion %s | tee t.tex", options).out;
    cr_assert(!strstr(latex, "cit-") && !strstr(latex, "-{}-") &&
                  !strstr(latex, "textasciigrave") && !strstr(latex, "`"),
              "%s", latex);
    assert_contains(latex, "(11 photos in 11 independent groups)");
    assert_contains(latex, "differ in their style of box");
    shell_ok("test $(grep -c 'begin{table}' t.tex) = $(grep '^.label{tab:[a-z0-9:-]*}$' t.tex | "
             "sort -u | wc -l)");
}

Test(paper, latex_has_labels_and_no_advice_for_the_shell)
{
    loosen_labels();
    shell_ok("cp p/scene0001.jpg p/scene0007.jpg && " IMPORT "2 && " IMPORT "3");
    assert_fit_for_a_paper("--compare other2 other3");
    assert_fit_for_a_paper("--run other2 --errors");
    const char *latex = shell_ok("cat t.tex").out;
    assert_contains(latex, "\\label{tab:run-other2:accuracy-by-subset-and-class}");
    assert_contains(latex, "P, R and F1 are at IoU 0.5 and a score of 0.25 or more");
}

Test(paper, methods_of_an_imported_run_claim_no_training)
{
    const char *methods = shell_ok("cit-report --methods").out;
    assert_contains(methods, "its detections were imported");
    assert_contains(methods, "the test set: 12 photos in 12 independent groups, with 24 fruit");
    assert_contains(methods, "a score of 0.6 or more (the best F1 on val)");
    cr_assert_null(strstr(methods, "trained"));
    assert_contains(shell_ok("cit-report --methods --latex").out, "95\\% confidence");
    cr_assert_eq(shell("cit-report --methods --json").status, 2);
}

Test(citation, is_of_this_release)
{
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents("CITATION.cff", &text, NULL, NULL));
    assert_contains(text, "\nversion: " CIT_VERSION "\n");
}
