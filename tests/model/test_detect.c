#include "base/random.h"
#include "model/detect/suppress.h"
#include "model/detect/views.h"

#include <criterion/criterion.h>

static Detections survivors(const Detection *predictions, int count, DetectPurpose purpose)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Detection));
    return suppress(g_array_append_vals(candidates, predictions, count), 2, purpose);
}

Test(suppress, one_box_a_fruit_and_a_neighbour_stays)
{
    const Detection predictions[] = {
        {{104, 100, 204, 200}, 0, 0.3},
        {{150, 100, 250, 200}, 0, 0.5}, // a fruit behind
        {{100, 100, 200, 200}, 0, 0.9},
        {{100, 100, 200, 200}, 1, 0.4},
    };
    const Detections scored = survivors(predictions, 4, DETECT_FOR_SCORING);
    cr_assert_eq(scored.count, 3);
    cr_assert(scored.items[0].score == 0.9 && scored.items[1].score == 0.5);
    cr_assert_eq(scored.items[2].class_index, 1);
    cr_assert_float_eq(scored.items[0].box.xmin, 101, 1e-9, "the predictions vote by score");
    g_free(scored.items);

    const Detections counted = survivors(predictions, 4, DETECT_FOR_COUNTING);
    cr_assert_eq(counted.count, 2, "no fruit counts under two classes");
    cr_assert_eq(counted.items[0].class_index, 0);
    g_free(counted.items);
}

// Of fruit in rows of 200 that do not touch, of which the first are sure and the others faint.
static int survivors_of_crowd(int sure, int faint, DetectPurpose purpose)
{
    g_autofree Detection *predictions = g_new(Detection, sure + faint);
    for (int i = 0; i < sure + faint; i++) {
        const int x = i % 200 * 10, y = i / 200 * 10;
        predictions[i] = (Detection){{x, y, x + 9, y + 9}, 0, i < sure ? 0.05 : 0.005};
    }
    const Detections found = survivors(predictions, sure + faint, purpose);
    g_free(found.items);
    return found.count;
}

Test(suppress, only_scoring_has_a_cap_and_only_for_faint_boxes)
{
    cr_assert_eq(survivors_of_crowd(20, 700, DETECT_FOR_SCORING), 300);
    cr_assert_eq(survivors_of_crowd(1000, 3000, DETECT_FOR_SCORING), 2000);
    cr_assert_eq(survivors_of_crowd(31000, 10, DETECT_FOR_SCORING), 31000);
    cr_assert_eq(survivors_of_crowd(20, 31000, DETECT_FOR_COUNTING), 31020);
}

// The plain way: each of the predictions, which are best first, against every box kept so far.
static void assert_as_if_all_were_compared(const Detection *predictions, int count,
                                           DetectPurpose purpose)
{
    const Detections found = survivors(predictions, count, purpose);
    const bool scoring = purpose == DETECT_FOR_SCORING;
    g_autofree Detection *kept = g_new(Detection, count);
    g_autofree double *lefts = g_new0(double, count), *weights = g_new0(double, count);
    int kept_count = 0;
    for (const Detection *candidate = predictions; candidate < predictions + count; candidate++) {
        int k = 0;
        while (k < kept_count && ((scoring && kept[k].class_index != candidate->class_index) ||
                                  box_iou(kept[k].box, candidate->box) <= SAME_FRUIT_IOU))
            k++;
        if (k == kept_count)
            kept[kept_count++] = *candidate;
        lefts[k] += candidate->score * candidate->box.xmin;
        weights[k] += candidate->score;
    }
    cr_assert_eq(found.count, kept_count);
    for (int k = 0; k < kept_count; k++)
        cr_assert(found.items[k].score == kept[k].score &&
                  fabs(found.items[k].box.xmin - lefts[k] / weights[k]) < 1e-9);
    g_free(found.items);
}

Test(suppress, crowds_of_every_size_give_what_comparing_all_pairs_does)
{
    Random random = {1};
    for (int count = 1; count < 5000; count *= 4) {
        g_autofree Detection *predictions = g_new(Detection, count);
        for (int i = 0; i < count; i++) {
            const double x = random_below(&random, 300), y = random_below(&random, 100);
            const double side = exp(random_uniform(&random, 1, 5));
            const Box box = {x, y, x + side, y + side * random_uniform(&random, 0.5, 2)};
            predictions[i] = (Detection){box, random_below(&random, 2), 1 - 0.9 * i / count};
        }
        assert_as_if_all_were_compared(predictions, count, DETECT_FOR_SCORING);
        assert_as_if_all_were_compared(predictions, count, DETECT_FOR_COUNTING);
    }
}

Test(views, a_photo_that_fits_is_one_view_padded_with_grey)
{
    g_auto(Image) image = {100, 40, g_malloc0(image_bytes(100, 40))};
    cr_assert_eq(view_count(&image, 128), 1);
    const View view = view_at(&image, 128, 0);
    cr_assert(view.width == 128 && view.height == 64);
    g_autofree uint8_t *pixels = g_malloc(image_bytes(128, 64));
    view_copy(&image, view, pixels);
    for (int i = 0; i < 128 * 64; i++)
        cr_assert_eq(pixels[i * PIXEL_BYTES], i % 128 < 100 && i / 128 < 40 ? 0 : BLANK_GREY);
}

Test(views, some_tile_answers_for_every_fruit_and_sees_it_whole)
{
    enum { TILE = 640, RADIUS = 70 };
    for (int width = TILE + 1; width < 4000; width += 317) {
        const Image image = {width, 100, NULL};
        for (int x = RADIUS; x < width - RADIUS; x += 7) {
            int answering = 0;
            for (int i = 0; i < view_count(&image, TILE); i++) {
                const View view = view_at(&image, TILE, i);
                if (!view_answers_for(view, x, 50))
                    continue;
                answering++;
                cr_assert(x - RADIUS >= view.left && x + RADIUS <= view.left + view.width);
                cr_assert_leq(view.left + view.width, width);
            }
            cr_assert_geq(answering, 1);
        }
    }
}
