// cit-detect on large photos. The yardstick is what the starter finds in their pieces one by one,
// so that no test depends on its boxes.
#include "base/files.h"
#include "image/decode.h"
#include "image/encode.h"
#include "image/scene.h"
#include "tests/support/json_output.h"

#include <math.h>

enum { SIDE = 320, SCENES = 4, ACROSS = 8, DOWN = 4 };

static void save(const Image *image, const char *path)
{
    Error error;
    g_autoptr(GBytes) file = image_encode_jpeg(image, 92, NULL, &error);
    cr_assert(file_write(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), &error));
}

static Image blank(int width, int height)
{
    return (Image){width, height, g_malloc0(image_bytes(width, height))};
}

// tree.jpg holds the scenes N.jpg equally often, and near.jpg is 0.jpg from eight times as near.
static void write_photos(void)
{
    sandbox_enter();
    g_auto(Image) tree = blank(ACROSS * SIDE, DOWN * SIDE), near = blank(8 * SIDE, 8 * SIDE);
    for (int s = 0; s < SCENES; s++) {
        Scene scene;
        Error error;
        cr_assert(scene_render(&scene, SIDE, SIDE, SCENE_CLEAR, &(Random){s + 1}, &error));
        g_autofree char *path = g_strdup_printf("%d.jpg", s);
        save(&scene.image, path);
        if (s == 0)
            image_scale(&scene.image, &near);
        for (int place = s; place < ACROSS * DOWN; place += SCENES)
            for (int y = 0; y < SIDE; y++)
                memcpy(tree.pixels + image_bytes(tree.width, place / ACROSS * SIDE + y) +
                           image_bytes(place % ACROSS * SIDE, 1),
                       scene.image.pixels + image_bytes(SIDE, y), image_bytes(SIDE, 1));
        image_clear(&scene.image);
    }
    save(&tree, "tree.jpg");
    save(&near, "near.jpg");
}

TestSuite(counting, .init = write_photos, .fini = sandbox_leave);

static double count(const char *arguments)
{
    return g_ascii_strtod(shell_ok("cit-detect --device cpu --by class --csv %s | "
                                   "awk -F, '{ all += $2 } END { print all }'",
                                   arguments)
                              .out,
                          NULL);
}

static double size_chosen(const char *arguments)
{
    g_autoptr(json_t) photo = parsed(shell_ok("cit-detect --json %s", arguments));
    return number_at(photo, "size");
}

Test(counting, tiles_find_what_the_pieces_hold)
{
    const double expected = count("?.jpg") * ACROSS * DOWN / SCENES;
    cr_assert_geq(expected, ACROSS * DOWN);
    const double tiled = count("tree.jpg --tile 320"), searched = count("tree.jpg");
    cr_assert_leq(fabs(tiled / expected - 1), 0.05, "%g for %g", tiled, expected);
    cr_assert_leq(fabs(searched / expected - 1), 0.05, "%g for %g", searched, expected);
    cr_assert_lt(count("tree.jpg --tile none"), expected / 2);
}

Test(counting, so_do_weights_that_were_trained_on_pieces_with_no_option)
{
    shell_ok("cit-synth p --count 16 --size %d && cit-ingest p && cit-train --epochs 5 --batch 2",
             SIDE);
    const double expected = count("?.jpg") * ACROSS * DOWN / SCENES, whole = count("tree.jpg");
    cr_assert_geq(expected, ACROSS * DOWN);
    cr_assert_leq(fabs(whole / expected - 1), 0.25, "%g for %g", whole, expected);
    const double drafted =
        g_ascii_strtod(shell_ok("mkdir new && cp tree.jpg new && cit-prelabel new >/dev/null && "
                                "grep -c '<object>' new/tree.xml")
                           .out,
                       NULL);
    cr_assert_leq(fabs(drafted / expected - 1), 0.25, "%g pre-labels for %g", drafted, expected);
}

Test(counting, each_photo_gets_its_own_scale)
{
    g_auto(GStrv) lines =
        g_strsplit(shell_ok("cit-detect --json 0.jpg near.jpg tree.jpg").out, "\n", 0);
    double sizes[3];
    for (int i = 0; i < 3; i++) {
        g_autoptr(json_t) photo = json_loads(lines[i], 0, NULL);
        sizes[i] = number_at(photo, "size");
    }
    cr_assert_eq(sizes[0], size_chosen("0.jpg --tile none"));
    cr_assert_leq(sizes[1], 2 * SIDE, "a close-up is seen whole");
    cr_assert_geq(sizes[2], 4 * SIDE);
    g_autoptr(json_t) strict = parsed(shell_ok("cit-detect --json tree.jpg --conf 1"));
    cr_assert_eq(number_at(strict, "size"), sizes[2], "--conf does not steer the search");
    cr_assert_eq(json_array_size(json_object_get(strict, "boxes")), 0);
}

// Files that are no photos make the run long at no cost.
Test(counting, a_distant_frame_is_seen_in_full_however_long_the_run)
{
    g_auto(Image) tree = {0}, frame = blank(1280, 640);
    Error error;
    cr_assert(photo_load("tree.jpg", 0, &tree, &(PhotoInfo){0}, &error));
    image_scale(&tree, &frame);
    save(&frame, "frame.jpg");
    cr_assert_eq(size_chosen("frame.jpg"), 1280);
    shell_ok("mkdir junk && seq -f junk/%%g.jpg 2000 | xargs touch");
    cr_assert_eq(size_chosen("frame.jpg junk"), 1280);
}

// Boxes that were not mirrored back would meet no others, and lose a third of their score.
Test(counting, thorough_passes_agree_on_the_fruit)
{
    const double plain = count("?.jpg --conf 0.7"), thorough = count("?.jpg --conf 0.7 --thorough");
    cr_assert_geq(plain, SCENES);
    cr_assert_leq(fabs(thorough / plain - 1), 0.3, "%g for %g", thorough, plain);
}

Test(counting, options_and_limits)
{
    cr_assert_eq(size_chosen("tree.jpg --size 500"), 500);
    cr_assert_eq(size_chosen("0.jpg --tile 640"), size_chosen("0.jpg --tile none"));
    assert_contains(shell("cit-detect tree.jpg --tile 64").err, "use a larger --tile");
    const char *const wrong[] = {"--tile 0", "--tile big", "--tile 640 --size 640", "--csv --json",
                                 "--by tree"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        cr_assert_eq(shell("cit-detect 0.jpg %s", wrong[i]).status, 2, "%s", wrong[i]);

    const Outcome folders =
        shell_ok("mkdir a b && cp 0.jpg a && cp 1.jpg b && echo >b/bad.jpg && cit-detect a b");
    assert_contains(folders.out, "all 2 folders");
    assert_contains(folders.err, "bad.jpg");
}

Test(counting, a_photo_that_is_named_in_several_ways_counts_once)
{
    shell_ok("mkdir a && cp 0.jpg a && ln -s a link");
    cr_assert_eq(count("a ./a/0.jpg link/0.jpg \"$PWD\"/a/0.jpg"), count("0.jpg"));
}
