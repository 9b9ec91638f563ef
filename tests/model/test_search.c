// The search for a photo's scales, with a stand-in for the network that errs as networks do.
#include "model/detect/search.h"
#include "model/detect/suppress.h"

#include <criterion/criterion.h>

enum { FRUIT = 40 };

static const TrainedScale ON_TILES = {25, FRUIT, 55, .photo_side = 640};
static const TrainedScale ON_TREES = {25, FRUIT, 55, .photo_side = 4000};
static const TrainedScale UNRECORDED = {18, 28, INFINITY, .guessed = true};

// Fruit of one side, in a row from (0, y), a fruit's width apart.
typedef struct {
    int count, side, y;
} Row;

typedef struct {
    int side;
    Row rows[2];
    int clutter; // small faint detections, for each 1,000 px of a pass
} Scene;

static Box fruit_box(Row row, int index)
{
    return (Box){2 * index * row.side, row.y, (2 * index + 1) * row.side, row.y + row.side};
}

static void add(GArray *found, Box box, double score)
{
    g_array_append_val(found, ((Detection){box, 0, score}));
}

// Fruit are sure from half to twice the usual side. Smaller ones fade, and in a larger one it sees
// parts: one that counts and three faint ones.
static Detections stand_in(const Scene *scene, int size)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Detection));
    const double zoom = (double)size / scene->side, part = 1.2 * FRUIT / zoom;
    for (const Row *row = scene->rows; row < scene->rows + G_N_ELEMENTS(scene->rows); row++) {
        const double seen = zoom * row->side / FRUIT;
        for (int i = 0; i < row->count && seen > 0.25; i++) {
            const Box box = fruit_box(*row, i);
            if (seen <= 2)
                add(found, box, seen < 0.5 ? 0.3 : 0.9);
            for (int k = 0; seen > 2 && k < 4; k++) {
                const double x = k % 2 ? box.xmin : box.xmax - part;
                const double y = k < 2 ? box.ymin : box.ymax - part;
                add(found, (Box){x, y, x + part, y + part}, k ? 0.3 : 0.5);
            }
        }
    }
    for (int i = 0; i < scene->clutter * size / 1000; i++)
        add(found,
            fruit_box((Row){.side = (int)(FRUIT / 2.0 / zoom), .y = 3000 + i / 20 * 100}, i % 20),
            0.3);
    g_array_sort(found, detections_best_first);
    const int count = (int)found->len;
    return (Detections){(void *)g_array_free(found, FALSE), count};
}

// Each fruit must be found once, and nothing else. Returns the pixels seen, in first passes.
static double assert_finds_all(TrainedScale trained, PhotoScale own, Scene scene)
{
    const SearchRules rules = {
        own, {trained, 0.4, 1}, {DETECT_FOR_COUNTING, 0.4, .tiling = TILING_AUTO}};
    Search search = {&rules, .photo_side = scene.side};
    double cost = 0;
    for (PassPlan pass = {.scale = search_first_scale(&rules)}; pass.scale.size;
         pass = search_next_pass(&search)) {
        search_add(&search, pass, stand_in(&scene, pass.scale.size));
        cost += pow((double)pass.scale.size / own.size, 2);
    }
    PhotoResult result;
    search_conclude(&search, &result);
    search_clear(&search);
    cr_assert_eq(result.found.count, scene.rows[0].count + scene.rows[1].count, "%d found at %d px",
                 result.found.count, result.size);
    for (const Row *row = scene.rows; row < scene.rows + G_N_ELEMENTS(scene.rows); row++) {
        for (int i = 0; i < row->count; i++) {
            int hits = 0;
            for (int k = 0; k < result.found.count; k++)
                hits += box_iou(result.found.items[k].box, fruit_box(*row, i)) > 0.9;
            cr_assert_eq(hits, 1, "fruit of %d px", row->side);
        }
    }
    g_free(result.found.items);
    return cost;
}

static const PhotoScale SMALL = {448, 448}, LARGE = {2560, 640};

Test(search, a_photo_like_the_training_ones_costs_little)
{
    const Scene tile = {640, .rows = {{5, 56, 0}}}, tree = {4000, .rows = {{30, 60, 0}}};
    cr_assert_eq(assert_finds_all(ON_TILES, SMALL, tile), 1);
    cr_assert_eq(assert_finds_all(UNRECORDED, (PhotoScale){416, 416}, tile), 1);
    cr_assert_eq(assert_finds_all(ON_TREES, SMALL, (Scene){4000, .rows = {{5, 350, 0}}}), 1);
    cr_assert_lt(assert_finds_all(ON_TREES, LARGE, tree), 1.13);
    cr_assert_lt(assert_finds_all(ON_TILES, SMALL, (Scene){.side = 640}), 1.13, "with no fruit");
}

// The pixels that a photo is expected to cost, in those of one square pass at 448 px.
static double likely_cost(TrainedScale trained, PhotoScale own, DetectOptions options, int side)
{
    const SearchRules rules = {own, {trained, 0.4, 1}, options};
    return search_likely_pixels(&rules, side, side) / (448 * 448);
}

Test(search, the_likely_cost_of_a_photo_counts_its_passes_and_tiles)
{
    const DetectOptions searching = {.tiling = TILING_AUTO}, fixed = {.tiling = TILING_FIXED};
    cr_assert_eq(likely_cost(ON_TILES, SMALL, searching, 640), 1);
    cr_assert_eq(likely_cost(ON_TREES, SMALL, searching, 4000), 1);
    cr_assert_eq(likely_cost(ON_TILES, SMALL, fixed, 4000), 1);
    cr_assert_float_eq(likely_cost(ON_TREES, LARGE, fixed, 4000), 25 * pow(640.0 / 448, 2), 1e-9);
    cr_assert_eq(likely_cost(ON_TILES, SMALL, (DetectOptions){.tiling = 320}, 640), 1 + 9);
    cr_assert_gt(likely_cost(ON_TILES, SMALL, (DetectOptions){.thorough = true}, 640), 3);
    // Tiles overlap, which adds less than as much again.
    const double searched = assert_finds_all(ON_TILES, SMALL, (Scene){4000, .rows = {{30, 56, 0}}});
    const double likely = likely_cost(ON_TILES, SMALL, searching, 4000);
    cr_assert(likely > searched && likely < 2 * searched, "%g against %g", likely, searched);
}

Test(search, weights_from_tiles_find_the_fruit_of_a_whole_photo)
{
    assert_finds_all(ON_TILES, SMALL, (Scene){4000, .rows = {{30, 56, 0}}});
    assert_finds_all(ON_TILES, SMALL, (Scene){4000, .rows = {{1, 56, 0}}});
    assert_finds_all(UNRECORDED, SMALL, (Scene){4000, .rows = {{30, 56, 0}}});
}

Test(search, far_and_near_fruit_are_found_at_every_distance)
{
    for (int side = 24; side < 2000; side += side / 8) {
        const Scene scene = {4000, .rows = {{MIN(20, 2000 / side), side, 0}}};
        assert_finds_all(ON_TILES, SMALL, scene);
        assert_finds_all(ON_TREES, SMALL, scene);
        assert_finds_all(ON_TREES, LARGE, scene);
        assert_finds_all(UNRECORDED, LARGE, scene);
    }
}

Test(search, the_starter_goes_nearer_for_smallish_fruit_but_spares_frames)
{
    const TrainedScale starter = {25, FRUIT, 100, .any_photos = true};
    const double half_of_tree = pow(2000.0 / SMALL.size, 2), frame = pow(1280.0 / SMALL.size, 2);
    cr_assert_lt(assert_finds_all(starter, SMALL, (Scene){4000, .rows = {{20, 80, 0}}}),
                 2 * half_of_tree);
    cr_assert_gt(assert_finds_all(starter, SMALL, (Scene){4000, .rows = {{20, 68, 0}}}),
                 2 * half_of_tree);
    cr_assert_lt(assert_finds_all(starter, SMALL, (Scene){1280, .rows = {{8, 68, 0}}}), frame);
    cr_assert_gt(assert_finds_all(starter, SMALL, (Scene){1280, .rows = {{8, 50, 0}}}), frame);
}

Test(search, one_photo_may_hold_both)
{
    for (int near = 200; near <= 1000; near += 100) {
        const Scene scene = {4000, .rows = {{30, 60, 0}, {2, near, 1500}}};
        assert_finds_all(ON_TILES, SMALL, scene);
        assert_finds_all(ON_TREES, LARGE, scene);
        assert_finds_all(UNRECORDED, LARGE, scene);
    }
}

Test(search, an_unfamiliar_tree_has_many_faint_detections_at_the_right_scale)
{
    assert_finds_all(ON_TILES, SMALL,
                     (Scene){4000, .rows = {{30, 60, 0}, {6, 300, 1500}}, .clutter = 60});
}

Test(search, a_cluster_does_not_replace_its_fruit)
{
    const ScalePrior prior = {ON_TREES, 0.4, 1};
    const Scene berries = {4000, .rows = {{4, 60, 0}}};
    const Detection bunch = {{0, 0, 420, 420}, 0, 0.9};
    Pass passes[] = {{{384, 384}, .found = {g_memdup2(&bunch, sizeof bunch), 1}},
                     {LARGE, .found = stand_in(&berries, LARGE.size)}};
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        pass_weigh(&passes[i], &prior, berries.side, false);
    const Detections found = passes_join(passes, 2, 1, &prior, &(int){0});
    cr_assert_eq(found.count, 4);
    g_free(found.items);
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        pass_clear(&passes[i]);
}

Test(search, a_thorough_one_averages_three_passes)
{
    const SearchRules rules = {
        SMALL, {ON_TILES, 0.4, 1}, {DETECT_FOR_COUNTING, 0.4, .thorough = true}};
    Search search = {&rules, .width = 400, .photo_side = 640};
    // The second fruit is one pass's mistake.
    const Detection plain[] = {{{10, 0, 60, 50}, 0, 0.9}, {{200, 0, 250, 50}, 0, 0.9}};
    const Detection larger = {{16, 0, 66, 50}, 0, 0.6}, mirrored = {{340, 0, 390, 50}, 0, 0.3};
    search_add(&search, (PassPlan){.scale = SMALL},
               (Detections){g_memdup2(plain, sizeof plain), 2});
    for (PassPlan pass; (pass = search_next_pass(&search)).scale.size;) {
        cr_assert(pass.mirrored ? pass.scale.size == SMALL.size : pass.scale.size > SMALL.size);
        search_add(&search, pass,
                   (Detections){g_memdup2(pass.mirrored ? &mirrored : &larger, sizeof larger), 1});
    }
    PhotoResult result;
    search_conclude(&search, &result);
    search_clear(&search);
    cr_assert_eq(result.found.count, 1);
    cr_assert_float_eq(result.found.items[0].score, 0.6, 1e-9);
    cr_assert_float_eq(result.found.items[0].box.xmin, 12, 1e-9);
    g_free(result.found.items);
}
