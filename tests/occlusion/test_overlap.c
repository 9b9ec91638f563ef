#include "base/random.h"
#include "occlusion/overlap.h"

#include <criterion/criterion.h>
#include <glib.h>

Test(overlap, two_circles_share_their_lens)
{
    for (int apart = 6; apart <= 110; apart += 4) {
        const double half = fmin(apart / 100.0, 1), step = apart / sqrt(2);
        const double lens = 2 * (acos(half) - half * sqrt(1 - half * half)) / M_PI;
        const Box others[] = {{apart, 0, apart + 100, 100},
                              {0, apart, 100, apart + 100},
                              {step, step, step + 100, step + 100}};
        for (int i = 0; i < 3; i++) {
            double fractions[2];
            overlap_fractions((Box[]){{0, 0, 100, 100}, others[i]}, 2, fractions);
            cr_assert_float_eq(fractions[0], lens, 0.003, "%d apart", apart);
            cr_assert_float_eq(fractions[1], lens, 0.003, "%d apart", apart);
        }
    }
}

Test(overlap, a_box_drawn_twice_is_a_slip_and_a_box_inside_is_not)
{
    double fractions[2];
    overlap_fractions((Box[]){{0, 0, 100, 100}, {1, 1, 101, 101}}, 2, fractions);
    cr_assert(fractions[0] == 0 && fractions[1] == 0);
    overlap_fractions((Box[]){{0, 0, 100, 100}, {25, 25, 75, 75}}, 2, fractions);
    cr_assert_float_eq(fractions[0], 0.25, 0.005);
    cr_assert_eq(fractions[1], 1);
}

static bool ellipse_holds(Box box, double x, double y)
{
    const double u = (2 * x - box.xmin - box.xmax) / box_width(box);
    const double v = (2 * y - box.ymin - box.ymax) / box_height(box);
    return u * u + v * v < 1;
}

static double sampled_fraction(const Box *boxes, int count, int index)
{
    enum { POINTS = 20000 };
    const Box own = boxes[index];
    g_autofree Box *near = g_new(Box, count);
    int near_count = 0, covered = 0;
    for (int i = 0; i < count; i++)
        if (box_iou(own, boxes[i]) > 0 && box_iou(own, boxes[i]) <= SLIP_IOU)
            near[near_count++] = boxes[i];
    for (int point = 0; point < POINTS; point++) {
        const double reach = sqrt((point + 0.5) / POINTS), angle = point * M_PI * (3 - sqrt(5));
        const double x = own.xmin + box_width(own) * (1 + reach * cos(angle)) / 2;
        const double y = own.ymin + box_height(own) * (1 + reach * sin(angle)) / 2;
        bool hit = false;
        for (int i = 0; i < near_count && !hit; i++)
            hit = ellipse_holds(near[i], x, y);
        covered += hit;
    }
    return (double)covered / POINTS;
}

Test(overlap, crowds_of_any_size_and_shape_match_sampling)
{
    Random random = {1};
    for (int count = 1; count < 200; count = count * 2 + 1) {
        g_autofree Box *boxes = g_new(Box, count);
        g_autofree double *fractions = g_new(double, count);
        for (int i = 0; i < count; i++) {
            const double x = random_uniform(&random, 0, 40 * sqrt(count));
            const double y = random_uniform(&random, 0, 40 * sqrt(count));
            boxes[i] =
                (Box){x, y, x + random_uniform(&random, 4, 90), y + random_uniform(&random, 4, 90)};
        }
        overlap_fractions(boxes, count, fractions);
        for (int i = 0; i < count; i++)
            cr_assert_float_eq(fractions[i], sampled_fraction(boxes, count, i), 0.005);
    }
}
