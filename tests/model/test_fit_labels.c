#include "model/maths/anchor_loss.h"
#include "model/train/fit_labels.h"

#include <criterion/criterion.h>

enum { FRUIT = 100 };
static Truth truths[FRUIT];

// One photo whose fruit are `side` across, except for the first `small_count`.
static Sample photo(int width, double side, int small_count, double small_side)
{
    for (int i = 0; i < FRUIT; i++) {
        const double across = i < small_count ? small_side : side;
        truths[i] = (Truth){.box = {0, 0, across, across}};
    }
    return (Sample){.width = width, .height = width / 2, .truths = truths, .truth_count = FRUIT};
}

static void assert_scale(Sample sample, int size, int tile)
{
    const PhotoScale scale = scale_for_labels(&sample, 1, 40);
    cr_assert(scale.size == size && scale.tile == tile, "%d in tiles of %d", scale.size,
              scale.tile);
}

Test(fit_labels, large_fruit_are_shrunk_and_small_ones_enlarged)
{
    assert_scale(photo(1280, 160, 0, 0), 320, 320);
    assert_scale(photo(1280, 600, 0, 0), 256, 256);
    assert_scale(photo(640, 36, 0, 0), 640, 640);
    assert_scale(photo(320, 16, 0, 0), 640, 640);
    assert_scale(photo(320, 4, 0, 0), 960, 640);
    assert_scale(photo(4096, 80, 0, 0), 2048, 640);
}

Test(fit_labels, small_fruit_among_large_ones_raise_the_size_with_no_jump)
{
    int size = 0;
    for (int small = 0; small <= FRUIT; small++) {
        const Sample sample = photo(4096, 200, small, 32);
        const int next = scale_for_labels(&sample, 1, 40).size;
        cr_assert(small == 0 || (next >= size && next < 1.15 * size), "%d after %d", next, size);
        cr_assert(small != 20 || next == 2048);
        size = next;
    }
}

Test(fit_labels, anchors_change_only_where_they_miss_fruit)
{
    Head head;
    memcpy(head.anchors, standard_anchors, sizeof head.anchors);
    Sample sample = photo(640, 40, 0, 0);
    cr_assert_not(fit_anchors(&head, &sample, 1, 640, 0));
    cr_assert_arr_eq(head.anchors, standard_anchors, sizeof head.anchors);

    for (int i = 0; i < FRUIT; i += 2)
        truths[i].box = (Box){0, 0, 200 + i, 6};
    cr_assert(fit_anchors(&head, &sample, 1, 640, 0));
    for (int i = 0; i < FRUIT; i++) {
        float best = INFINITY;
        for (int a = 0; a < HEAD_LEVELS * HEAD_ANCHORS; a++)
            best = smaller(best, anchor_ratio(truths[i].box.xmax, truths[i].box.ymax,
                                              head.anchors[a / HEAD_ANCHORS][a % HEAD_ANCHORS]));
        cr_assert_lt(best, 1.5);
    }
}
