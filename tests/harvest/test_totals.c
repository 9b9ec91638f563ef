#include "tests/harvest/orchards.h"

TestSuite(harvest_totals, .init = sandbox_enter, .fini = sandbox_leave);

// The named columns of cit-count's CSV, which has no comma within a cell.
static const char *columns(const char *options, const char *titles)
{
    return shell_ok(
               "cit-count %s --csv >out.csv && awk -F, -v titles=%s '"
               "NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; n = split(titles, t); next }"
               "{ for (i = 1; i <= n; i++) printf \"%%s%%s\", $at[t[i]], i < n ? \" \" : \"; \" }"
               "' out.csv",
               options, titles)
        .out;
}

Test(harvest_totals, sides_add_up_to_trees_rows_and_blocks)
{
    save_count("block-a/row10/tree1-east.mp4", 1, "");
    save_count("block-a/row2/tree1-east.mp4", 10, "");
    save_count("block-a/row2/tree01-west.mp4", 20, "");
    save_count("block-a/row2/tree2-east.mp4", 300, "");
    save_count("block-b/row2/tree1-east.mp4", 4000, "");
    cr_assert_str_eq(columns("counts.json --by tree", "block,row,tree,fruit"),
                     "a 2 1 30; a 2 2 300; a 10 1 1; b 2 1 4000; ");
    cr_assert_str_eq(columns("counts.json --by row", "row,fruit"), "2 330; 10 1; 2 4000; ");
    cr_assert_str_eq(columns("counts.json --by block", "inputs,fruit"), "4 331; 1 4000; ");
    assert_contains(shell_ok("cit-count counts.json").out, "counted 4331 fruit in 5 inputs");
    g_autoptr(json_t) first = parsed(shell_ok("cit-count counts.json --by block --json"));
    cr_assert_eq(number_at(first, "fruit"), 331);
}

Test(harvest_totals, a_tree_filmed_apart_is_not_added_to_its_row)
{
    save_count("block-a/row1.mp4", 900, "");
    save_count("block-a/row1-tree4.mp4", 50, "");
    save_count("block-a/tree9.mp4", 60, "");
    cr_assert_str_eq(columns("counts.json --by block", "fruit"), "900; ");
    assert_contains(shell_ok("cit-count counts.json").out, "leaves out 2 trees");
}

Test(harvest_totals, one_name_in_two_folders_needs_the_users_word)
{
    save_count("block-a/east/tree1.mp4", 10, "");
    save_count("block-a/west/tree1.mp4", 20, "");
    assert_refused("", "in different folders");
    cr_assert_str_eq(
        columns("counts.json --by tree --pattern 'block-{block}/*/tree{tree}'", "fruit"), "30; ");
    assert_refused("--pattern 'plot{block}/{tree}'", "does not fit");
    assert_refused("--pattern '*/{tree}' --by row", "names a row");
}

Test(harvest_totals, tags_name_what_a_camera_only_numbered)
{
    save_count("phone/IMG_1.MOV", 10, "");
    save_count("phone/IMG_2.MOV", 20, "");
    save_count("phone/IMG_3.MOV", 40, "");
    write_text("tags.csv", "File;Block;Tree;Lat;Lon\nimg_1.mov;N;7;56,5;23,25\nIMG_2;N;7;;\n");
    assert_refused("--tags tags.csv", "no tags for phone/IMG_3.MOV");
    shell_ok("printf '%%s\\n' 'phone\\IMG_3.MOV;S;7;;' >>tags.csv");
    cr_assert_str_eq(columns("counts.json --tags tags.csv --by tree", "block,tree,fruit,latitude"),
                     "N 7 30 56.5; S 7 40 ; ");
    save_count("drone/IMG_1.MOV", 5, "");
    assert_refused("--tags tags.csv", "one name fits both");
}

Test(harvest_totals, a_datasets_tags_name_folders_of_photos)
{
    shell_ok(
        "cit-synth left --count 2 --size 64 && cit-synth right --count 2 --size 64 --seed 2 && "
        "cit-ingest left right && cit-tag left --set row=4 && cit-tag right --set row=5");
    save_count("left", 10, "");
    save_count("right", 20, "");
    cr_assert_str_eq(columns("counts.json --tags cit.db --by row", "row,fruit"), "4 10; 5 20; ");
}

Test(harvest_totals, classes_and_diameters)
{
    write_text("counts.json",
               "{\"path\": \"a.mp4\", \"fruit\": 4, \"by_class\": {\"ripe\": 3, \"=1+1\": 1}, "
               "\"width\": 1920, \"height\": 1080, \"diameters_px\": [30, 10, 20]}\n"
               "{\"path\": \"b.mp4\", \"fruit\": 4, \"by_class\": {\"=1+1\": 4}, "
               "\"width\": 1080, \"height\": 1920, \"diameters_px\": [40, 41]}\n");
    cr_assert_str_eq(columns("counts.json --by class", "class,fraction"),
                     "ripe 0.375; '=1+1 0.625; ");
    cr_assert_str_eq(columns("counts.json --mm-per-pixel 2", "ripe_fraction,diameter_median_mm"),
                     "0.75 40; 0 81; ");
    assert_contains(columns("counts.json --mm-per-pixel 2 --by diameter", "from_mm,below_mm,fruit"),
                    "75 80 0; 80 85 2; ");
    save_count("c.mp4", 1, ", \"width\": 3840, \"height\": 2160");
    assert_refused("--mm-per-pixel 2", "cannot hold for both");
}

Test(harvest_totals, shards_are_joined_and_an_input_counts_once)
{
    save_block("a", 3);
    shell_ok("head -2 counts.json >1.json && tail -2 counts.json >2.out && : >3.json");
    cr_assert_str_eq(columns("1.json 2.out 3.json --by block", "inputs,fruit"), "3 180; ");
    shell_ok("cit-count 1.json 2.out --json >a.json && cit-count a.json --json | cmp - a.json");
    save_count("./block-a/tree01.mp4", 51, "");
    assert_refused("", "counted twice, with 50 and 51");
}

Test(harvest_totals, a_file_that_is_not_saved_counts_is_refused_by_line)
{
    save_block("a", 1);
    shell_ok("printf '{\"path\": \"b.mp4\", \"fru' >>counts.json");
    assert_refused("", "counts.json: line 2: not one whole line");
    write_text("counts.json", "{\"path\": \"a.jpg\", \"boxes\": []}");
    assert_refused("", "not what `cit-count --json` prints");
    write_text("counts.json", "{\"path\": \"a.mp4\", \"fruit\": -1, \"by_class\": {\"a\": -1}}");
    assert_refused("", "not a number in its range");
    write_text("counts.json", "");
    assert_refused("", "no counts");
}

Test(harvest_totals, a_saved_video_is_not_counted_again)
{
    shell_ok(
        "cit-synth walk --walk 1 --size 160x96 --fps 5 && mkdir o && cp walk/*.mp4 o/row1.mp4 && "
        "cp walk/*.mp4 o/row2.mp4");
    save_count("o/row1.mp4", 9999, "");
    shell_ok(MARK_AS_STARTERS);
    cr_assert_str_eq(columns("counts.json o --size 96 --conf 0.5", "row,frames"), "1 0; 2 5; ");
    write_text("o/row3.mp4", "");
    assert_contains(shell_ok("cit-count counts.json o --size 96 --conf 0.5").err, "row3.mp4");
}

Test(harvest_totals, the_map_has_longitude_first_and_replaces_only_its_own_file)
{
    save_count("tree1.mp4", 10, "");
    assert_refused("--geojson map.geojson", "no input has a GPS position");
    save_count("tree2-east.mp4", 20, ", \"latitude\": -16.5, \"longitude\": 179.9");
    save_count("tree2-west.mp4", 30, ", \"latitude\": -16.7, \"longitude\": -179.7");
    shell_ok("cit-count counts.json --geojson map.geojson");
    assert_contains(shell_ok("cit-count counts.json --geojson map.geojson").err, "1 of its 2");
    g_autoptr(json_t) map = json_load_file("map.geojson", 0, NULL);
    double east = 0, north = 0;
    int fruit = 0;
    cr_assert_eq(json_unpack(map, "{s[{sn} {s{s[FF]} s{si}}]}", "features", "geometry", "geometry",
                             "coordinates", &east, &north, "properties", "fruit", &fruit),
                 0);
    cr_assert(east == -179.9 && north == -16.6 && fruit == 50);
    assert_refused("--geojson counts.json", "cit did not write this file");
}

Test(harvest_totals, names_stay_text_on_the_page)
{
    save_count("<b>x/tree1.mp4", 10, "");
    save_count("<i>y/tree1.mp4", 20, "");
    const char *page = shell_ok("cit-count counts.json --html p.html >out.txt && cat p.html").out;
    assert_contains(page, "block &lt;b&gt;x</text>");
    cr_assert(!strstr(page, "<b>") && !strstr(page, "<i>"));
}
