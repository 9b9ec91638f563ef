#include "tests/harvest/orchards.h"

#include <math.h>

static void start(void)
{
    sandbox_enter();
    write_text("hand.csv", HAND_COUNTS);
}

TestSuite(harvest, .init = start, .fini = sandbox_leave);

static double width_of(const json_t *harvest)
{
    return number_at(harvest, "harvest_fruit_high") - number_at(harvest, "harvest_fruit_low");
}

static const json_t *block_at(const json_t *harvest, size_t index)
{
    return json_array_get(json_object_get(harvest, "blocks"), index);
}

static void put_hand_counts_in_block_a(void)
{
    shell_ok("sed -i '1s/^/block,/; 2,$s/^/a,/' hand.csv");
}

Test(harvest, gives_the_fruit_and_their_weight)
{
    save_block("a", 12);
    g_autoptr(json_t) harvest = harvest_with("--fruit-mass 200");
    cr_assert_eq(number_at(harvest, "camera_fruit"), 1260);
    cr_assert_float_eq(number_at(harvest, "harvest_fruit"), 2520, 10);
    cr_assert(number_at(harvest, "harvest_fruit_low") < 2500 &&
              number_at(harvest, "harvest_fruit_high") > 2540 && width_of(harvest) < 250);
    cr_assert_float_eq(number_at(harvest, "harvest_kg_low"),
                       0.2 * number_at(harvest, "harvest_fruit_low"), 0.2);
    cr_assert_float_eq(number_at(harvest, "leave_one_out_error"), 5.5, 1);
    const Outcome shown = shell_ok("cit-count counts.json --hand-counts hand.csv --html h.html");
    assert_contains(shown.out, "To halve the interval, count about");
    assert_contains(shell_ok("cat h.html").out, "Hand counts against camera counts");
    assert_contains(shell_ok("cat h.html").out, "Fruit of 12 trees");
    // The saved line of the harvest does no harm.
    assert_contains(shell_ok("cit-count out.json").out, "1260 fruit in 12 inputs");
}

Test(harvest, a_block_counted_whole_by_hand_has_no_doubt)
{
    save_block("a", 8);
    g_autoptr(json_t) harvest = harvest_with("");
    cr_assert_eq(number_at(harvest, "harvest_fruit"), 1360);
    cr_assert_eq(width_of(harvest), 0);
    cr_assert(isnan(number_at(harvest, "more_to_halve")));
}

Test(harvest, each_block_has_its_own_line_and_mass)
{
    save_block("a", 8);
    save_block("b", 4);
    put_hand_counts_in_block_a();
    g_autoptr(json_t) partial = harvest_with("");
    cr_assert_eq(number_at(block_at(partial, 0), "harvest_fruit"), 1360);
    cr_assert(isnan(number_at(block_at(partial, 1), "harvest_fruit")));
    cr_assert(isnan(number_at(partial, "harvest_fruit")));
    const Outcome strict = shell("cit-count counts.json --hand-counts hand.csv --csv --strict");
    cr_assert_eq(strict.status, 1);
    assert_contains(strict.err, "Nothing was counted by hand in block b");
    g_autoptr(json_t) alike = harvest_with("--alike-blocks");
    cr_assert_float_eq(number_at(block_at(alike, 1), "harvest_fruit"), 520, 3);

    shell_ok("printf 'b,1,150\\nb,4,210\\n' >>hand.csv");
    g_autoptr(json_t) own = harvest_with("--fruit-mass B=500 --fruit-mass 100");
    cr_assert_float_eq(number_at(block_at(own, 1), "harvest_fruit"), 720, 1);
    cr_assert_float_eq(number_at(own, "harvest_kg"), 136 + 360, 1);
    assert_refused("--hand-counts hand.csv --fruit-mass c=100", "no block 'c'");
}

Test(harvest, rows_are_filmed_whole_and_the_counted_trees_apart)
{
    save_block("a", 8);
    save_count("block-a/row1-part1.mp4", 1000, "");
    save_count("block-a/row1-part2.mp4", 700, "");
    save_count("block-a/row2.mp4", 1700, "");
    assert_refused("--hand-counts hand.csv", "give --trees-per-row");
    g_autoptr(json_t) harvest = harvest_with("--trees-per-row 20");
    cr_assert_eq(number_at(harvest, "trees"), 40);
    cr_assert_float_eq(number_at(harvest, "harvest_fruit"), 6800, 1);
    shell_ok("(echo file,trees; seq -f 'tree%%02g,' 8; printf '%%s\\n' row1-part1,12 row1-part2,8 "
             "row2,20) >tags.csv");
    g_autoptr(json_t) tagged = harvest_with("--tags tags.csv");
    cr_assert(json_equal(tagged, harvest));
    assert_contains(shell_ok("cit-count counts.json --hand-counts hand.csv --trees-per-row 20").out,
                    "too low if");
    assert_refused("--hand-counts hand.csv --trees-per-row 30", "1.50 times as many fruit");
    assert_refused("--hand-counts hand.csv --trees-per-row 10", "0.50 times as many fruit");
    shell_ok(
        "sed -i -E 's/: (10|7|17)00/: 100/g' counts.json && sed -i s/row1-part2/row3/ counts.json");
    assert_refused("--hand-counts hand.csv --trees-per-row 20", "fewer fruit in the rows");
}

Test(harvest, whole_rows_may_be_counted_by_hand)
{
    save_block("a", 12);
    g_autoptr(json_t) of_trees = harvest_with("");
    shell_ok("sed -i s/tree/row/ counts.json hand.csv");
    g_autoptr(json_t) of_rows = harvest_with("");
    cr_assert_eq(number_at(of_rows, "rows"), 12);
    cr_assert_eq(width_of(of_rows), width_of(of_trees));
}

Test(harvest, filmed_trees_stand_for_the_whole_block_with_more_doubt)
{
    save_block("a", 12);
    g_autoptr(json_t) filmed = harvest_with(""), whole = harvest_with("--trees 120");
    cr_assert_float_eq(number_at(whole, "harvest_fruit"), 10 * number_at(filmed, "harvest_fruit"),
                       10);
    cr_assert_gt(width_of(whole), 50 * width_of(filmed));
    cr_assert(isnan(number_at(whole, "more_to_halve")));
    assert_refused("--hand-counts hand.csv --trees 11", "12 were filmed");
}

Test(harvest, too_few_or_unrelated_hand_counts_give_no_number)
{
    save_block("a", 12);
    shell_ok("head -7 hand.csv >few.csv");
    assert_refused("--hand-counts few.csv",
                   "too few hand counts for a harvest: 6. Count at least 7");
    write_text("hand.csv", "tree,count\n1,184\n2,116\n3,244\n4,164\n5,104\n6,216\n7,136\n8,196\n");
    assert_contains(assert_refused("--hand-counts hand.csv", "do not rise").out, "1260 fruit");
    write_text("hand.csv", "tree,count\n8,104\n7,116\n6,136\n5,164\n4,184\n3,196\n2,216\n1,244\n");
    assert_refused("--hand-counts hand.csv", "do not rise");
    assert_refused("--fruit-mass 180", "needs --hand-counts");
    assert_refused("--hand-counts hand.csv --fruit-mass 0.18", "in grams");
}

Test(harvest, a_slip_a_gap_and_a_far_heavier_tree_are_named)
{
    save_block("a", 12);
    const char *const command = "cit-count counts.json --hand-counts hand.csv 2>&1 | tr '\\n' ' '";
    const char *clean = shell_ok("%s", command).out;
    cr_assert(!strstr(clean, "Check") && !strstr(clean, "gap") && !strstr(clean, "far above"));
    save_count("block-a/tree14.mp4", 500, "");
    assert_contains(shell_ok("%s", command).out, "a gap after block a, tree 12");
    assert_contains(shell_ok("%s", command).out, "block a, tree 14 is far above");
    save_count("block-a/tree15.mp4", 500, "");
    assert_contains(shell_ok("%s", command).out, "161 fruit a tree, which is unlike");
    shell_ok("sed -i s/164/1640/ hand.csv");
    assert_contains(shell_ok("%s", command).out, "Check block a, tree 04: its hand count is 1640");
}

Test(harvest, inputs_unlike_the_counted_trees_give_no_number)
{
    static const char *const cases[][3] = {
        {"block-a/tree09.mp4", ", \"damaged\": true", "is damaged"},
        {"block-a/tree09.mp4", ", \"threshold\": 0.5", "different thresholds"},
        {"block-a/tree09.mp4", ", \"near_row\": true", "different choices of --near-row"},
        {"block-a/tree08-west.mp4", "", "the same number of sides"},
        {"block-a/walk.mp4", "", "nothing says which tree or row block-a/walk.mp4 shows"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_text("counts.json", "");
        save_block("a", 8);
        save_count(cases[i][0], 100, cases[i][1]);
        assert_refused("--hand-counts hand.csv", cases[i][2]);
    }
}
