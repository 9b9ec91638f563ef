#include "tests/harvest/orchards.h"

static void start(void)
{
    sandbox_enter();
    save_block("a", 20);
}

TestSuite(harvest_hand_counts, .init = start, .fini = sandbox_leave);

Test(harvest_hand_counts, a_spreadsheets_forms_give_the_clean_files_harvest)
{
    const char *const with_merged_cells =
        "\ufeffCounts of 3 August;;\r\n\r\nBlock;Tree No.;Fruit per tree\r\n"
        "A;01;104\r\n;02;116,00\r\n;03;136\r\n;;\r\n;04;164\r\n;05;184\r\n;06;196\r\n"
        ";07;216\r\n;08;244\r\n;09;\r\n;10;n/a\r\nTotal;;1.360\r\n";
    const char *const with_other_columns =
        "Total kg\tFruit size\tCamera count\tManual count\tTREE\n"
        "9\t1\t1\t244\tT8\n9\t1\t1\t216\ttree 7\n9\t1\t1\t196\t6.0\n9\t1\t1\t184\t5\n"
        "9\t1\t1\t164\t4\n9\t1\t1\t136\t3\n9\t1\t1\t116\t2\n9\t1\t1\t104\t1\n";
    const char *const by_file =
        "video,apple count\ntree01.mp4,104\ntree02,116\nblock-a/tree03.mp4,136\nTREE04.MP4,164\n"
        "block-a\\tree05.mp4,184\ntree06.mp4,196\ntree07.mp4,216\ntree08.mp4,244\n";
    const char *const forms[] = {with_merged_cells, with_other_columns, by_file};
    write_text("hand.csv", HAND_COUNTS);
    g_autoptr(json_t) clean = harvest_with("");
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        write_text("hand.csv", forms[i]);
        g_autoptr(json_t) harvest = harvest_with("");
        cr_assert(json_equal(harvest, clean), "%s", forms[i]);
    }
}

Test(harvest_hand_counts, what_is_unclear_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {HAND_COUNTS "21,300\n", "line 10: no input shows tree 21"},
        {HAND_COUNTS "T08,250\n", "line 10: tree T08 has a hand count already"},
        {HAND_COUNTS ",1360\n", "line 10: this count names no tree"},
        {HAND_COUNTS "9,about 260\n", "line 10: 'about 260' under 'count' is not a count"},
        {HAND_COUNTS "9,-5\n", "is not a count"},
        {HAND_COUNTS "9,\"1,260\"\n", "thousands or decimals"},
        {"tree,east count,west count\n1,50,54\n", "both 'east count' and 'west count'"},
        {"tree,fruit mass\n1,180\n", "the title 'hand count'"},
        {"tree,frames,fruit\n1,90,50\n", "the title 'hand count'"},
        {"block,tree,count\nb,1,104\n", "no input shows block b, tree 1"},
        {"row,tree,count\n1,1,104\n2,2,116\n", "several rows"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_text("hand.csv", cases[i][0]);
        assert_refused("--hand-counts hand.csv", cases[i][1]);
    }
    save_block("b", 3);
    write_text("hand.csv", HAND_COUNTS);
    assert_refused("--hand-counts hand.csv", "fits both (block a, tree 01) and (block b, tree 01)");
}
