#include "model/detect/seams.h"
#include "model/detect/views.h"

#include <criterion/criterion.h>

enum { TILE = 320 };

// What becomes of the fruit if each tile boxes exactly the part that it shows, under a class and a
// score of its own.
static Detections seen_in_tiles(const Box *fruit, int count, DetectPurpose purpose)
{
    const Image image = {800, 800, NULL};
    g_autoptr(GArray) views = view_candidates_new();
    for (int v = 0; v < view_count(&image, TILE); v++) {
        const View view = view_at(&image, TILE, v);
        const Box window = {view.left, view.top, view.left + TILE, view.top + TILE};
        GArray *candidates = view_candidates_add(views, window);
        for (int i = 0; i < count; i++) {
            const Box part = box_clip(fruit[i], window);
            const Detection candidate = {part, v % 2, 0.5 + v * 7 % 4 / 10.0};
            if (box_width(part) > 0 && box_height(part) > 0 &&
                view_answers_for(view, (part.xmin + part.xmax) / 2, (part.ymin + part.ymax) / 2))
                g_array_append_val(candidates, candidate);
        }
    }
    return merge_views(views, 2, purpose);
}

static void assert_each_found_once(const Box *fruit, int count)
{
    const Detections found = seen_in_tiles(fruit, count, DETECT_FOR_COUNTING);
    cr_assert_eq(found.count, count, "%d boxes, with a fruit of %g at %g, %g", found.count,
                 box_width(*fruit), fruit->xmin, fruit->ymin);
    for (int i = 0; i < count; i++) {
        double best = 0;
        for (int k = 0; k < found.count; k++)
            best = MAX(best, box_iou(found.items[k].box, fruit[i]));
        cr_assert_float_eq(best, 1, 1e-9);
    }
    g_free(found.items);
}

Test(seams, a_fruit_of_any_size_and_place_counts_once_and_whole)
{
    for (int side = 20; side < 500; side += 67)
        for (int x = 0; x + side < 800; x += 13)
            for (int y = 0; y + side < 800; y += 37)
                assert_each_found_once(&(Box){x, y, x + side, y + side}, 1);
}

Test(seams, overlapping_fruit_stay_two)
{
    for (int x = 0; x < 700; x += 3) {
        assert_each_found_once((Box[]){{x, 250, x + 60, 310}, {x + 20, 250, x + 80, 310}}, 2);
        assert_each_found_once((Box[]){{x, 250, x + 70, 320}, {x + 30, 260, x + 60, 290}}, 2);
    }
}

Test(seams, scoring_keeps_classes_apart_and_every_fruit_of_a_dense_tree)
{
    const Detections both = seen_in_tiles(&(Box){260, 10, 300, 50}, 1, DETECT_FOR_SCORING);
    cr_assert_eq(both.count, 2);
    cr_assert_gt(both.items[0].score, both.items[1].score);
    g_free(both.items);

    enum { ROW = 40 };
    Box many[ROW * ROW];
    for (int i = 0; i < ROW * ROW; i++) {
        const int x = i % ROW * 20, y = i / ROW * 20;
        many[i] = (Box){x, y, x + 15, y + 15};
    }
    const Detections scored = seen_in_tiles(many, ROW * ROW, DETECT_FOR_SCORING);
    cr_assert_geq(scored.count, ROW * ROW);
    g_free(scored.items);
    assert_each_found_once(many, ROW * ROW);
}
