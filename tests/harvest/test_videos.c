// From videos to a harvest, by the commands of docs/harvest.md.
#include "image/scene.h"
#include "image/video.h"
#include "tests/harvest/orchards.h"
#include "tests/video/films.h"

TestSuite(harvest_videos, .init = sandbox_enter, .fini = sandbox_leave);

enum { TREES = 12, BY_HAND = 8, SIDE = 256 };

// Returns its fruit, hidden ones too.
static int film_tree(int tree)
{
    Scene scene;
    Error error;
    Random random = random_stream(5, tree);
    const SceneTheme theme = tree % 3 ? SCENE_CLEAR : SCENE_BARE;
    cr_assert(scene_render(&scene, SIDE, SIDE, theme, &random, &error));
    g_auto(Image) image = scene.image;
    g_autofree char *path = g_strdup_printf("orchard/block-a/row1-tree%02d.mp4", tree);
    g_autoptr(VideoWriter) writer = video_create(path, SIDE, SIDE, FILM_RATE, false, &error);
    cr_assert(writer, "%s", error.message);
    for (int frame = 0; frame < FILM_RATE / 2; frame++)
        cr_assert(video_write(writer, &image, &error));
    cr_assert(video_save(writer, &error), "%s", error.message);
    return scene.fruit_count;
}

Test(harvest_videos, films_of_trees_and_hand_counts_give_the_known_fruit)
{
    shell_ok("mkdir -p orchard/block-a");
    g_autoptr(GString) sheet = g_string_new("block,row,tree,hand count\n");
    int filmed = 0;
    for (int tree = 1; tree <= TREES; tree++) {
        // As many again hang on the far side.
        const int fruit = 2 * film_tree(tree);
        filmed += fruit;
        if (tree <= BY_HAND)
            g_string_append_printf(sheet, "a,1,%d,%d\n", tree, fruit);
    }
    write_text("hand.csv", sheet->str);
    shell_ok("cit-count orchard/ --json >counts.json");
    g_autoptr(json_t) harvest = harvest_with("--trees 120 --fruit-mass 180 --html harvest.html");
    const double fruit = 120.0 * filmed / TREES;
    cr_assert_float_eq(number_at(harvest, "harvest_fruit"), fruit, 0.1 * fruit);
    cr_assert_float_eq(number_at(harvest, "harvest_kg"), 0.18 * fruit, 0.018 * fruit);
    assert_contains(shell_ok("cat harvest.html").out, "Fruit of 120 trees");
}

Test(harvest_videos, saved_counts_remember_a_video_that_could_not_be_read)
{
    write_text("hand.csv", HAND_COUNTS);
    save_block("a", 8);
    shell_ok(MARK_AS_STARTERS);
    shell_ok("mkdir block-a && echo broken >block-a/tree10.mp4");
    film("block-a/tree09.mp4", 0, 3, 0);
    shell_ok("cit-count counts.json block-a --size 96 --conf 0.5 --json >all.json && mv all.json "
             "counts.json");
    assert_contains(assert_refused("--hand-counts hand.csv", "tree10.mp4 could not be counted").out,
                    "in 9 inputs");
    shell_ok("cit-count counts.json --json | cmp - counts.json");
    shell_ok("cp block-a/tree09.mp4 block-a/tree10.mp4");
    assert_contains(shell_ok("cit-count counts.json block-a --size 96 --conf 0.5").out,
                    "in 10 inputs");
}

Test(harvest_videos, a_video_that_was_damaged_is_counted_again)
{
    save_count("tree1.mp4", 9999, ", \"damaged\": true");
    film("tree1.mp4", 0, 3, 0);
    g_autoptr(json_t) line = parsed(shell_ok("cit-count counts.json tree1.mp4 --size 96 --json"));
    cr_assert_eq(number_at(line, "frames"), 3);
    cr_assert(json_is_false(json_object_get(line, "damaged")));
}
