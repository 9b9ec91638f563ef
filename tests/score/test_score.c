#include "base/random.h"
#include "model/score/score.h"

#include <criterion/criterion.h>

#define assert_near(actual, expected) cr_assert_float_eq(actual, expected, 1e-12)

static Box square(double x, double side)
{
    return (Box){x, 0, x + side, side};
}

static Scores score_photo(const Truth *truths, int truth_count, Detection *items, int count,
                          double threshold)
{
    const Sample sample = {.truths = truths, .truth_count = truth_count};
    g_autoptr(Matches) matches = matches_new(&sample, &(Detections){items, count}, 1, 2);
    return score_slice(matches, (Slice){0}, threshold);
}

Test(score, one_of_two_fruit_reaches_51_of_101_recall_points)
{
    const Truth truths[] = {{.box = square(0, 10)}, {.box = square(100, 50)}};
    const Scores scores = score_photo(truths, 2, &(Detection){square(0, 10), 0, 0.9}, 1, 0.25);
    assert_near(scores.map50_95, 51.0 / 101);
    assert_near(scores.precision, 1);
    assert_near(scores.recall, 0.5);
    assert_near(scores.ap_by_size[SIZE_SMALL], 1);
    assert_near(scores.ap_by_size[SIZE_MEDIUM], 0);
    cr_assert(isnan(scores.ap_by_size[SIZE_LARGE]));
}

Test(score, an_iou_equal_to_a_threshold_reaches_it)
{
    const Truth truth = {.box = square(0, 100)};
    for (int reached = 1; reached <= 10; reached++) {
        Detection detection = {{0, 0, 100, 45 + 5 * reached}, 0, 0.9};
        assert_near(score_photo(&truth, 1, &detection, 1, 0).map50_95, reached / 10.0);
    }
}

Test(score, a_difficult_box_excuses_one_detection_and_yields_to_a_target)
{
    const Truth truths[] = {
        {square(0, 40), 0, true}, {square(100, 40), 0, false}, {square(101, 40), 0, true}};
    Detection found[] = {
        {square(0, 40), 0, 0.9}, {square(0, 40), 0, 0.8}, {square(101, 40), 0, 0.7}};
    const Scores scores = score_photo(truths, 3, found, 3, 0);
    cr_assert_eq(scores.fruit, 1);
    assert_near(scores.precision, 0.5);
    assert_near(scores.map50, 0.5);
}

Test(score, the_cap_is_per_class_and_ties_keep_their_order)
{
    const Truth truth = {.box = square(0, 40)};
    Detection found[USUAL_CAP + 1];
    for (int i = 0; i < USUAL_CAP; i++)
        found[i] = (Detection){square(500, 40), 0, 0.5};
    found[USUAL_CAP] = (Detection){truth.box, 0, 0.5};
    assert_near(score_photo(&truth, 1, found, USUAL_CAP + 1, 0).map50, 0);
    assert_near(score_photo(&truth, 1, found, USUAL_CAP + 1, 0).recall, 1);
    found[0].class_index = 1;
    assert_near(score_photo(&truth, 1, found, USUAL_CAP + 1, 0).map50, 1.0 / USUAL_CAP);
}

Test(score, a_dense_tree_raises_the_cap_and_keeps_its_threshold)
{
    enum { DENSE = 1010 };
    Truth truths[DENSE];
    Detection found[DENSE];
    for (int i = 0; i < DENSE; i++) {
        truths[i] = (Truth){.box = square(50 * i, 40)};
        found[i] = (Detection){truths[i].box, 0, 0.9 - 0.5 * i / DENSE};
    }
    const Sample sample = {.truths = truths, .truth_count = DENSE};
    const ScoreSummary summary = score_summary(&sample, &(Detections){found, DENSE}, 1, 1);
    assert_near(summary.map50_95, 1);
    cr_assert_eq(summary.threshold, 0.4);
    g_autoptr(Matches) matches = matches_new(&sample, &(Detections){0}, 1, 1);
    cr_assert_eq(matches_cap(matches), 2100);
}

Test(score, the_threshold_is_chosen_for_fruit_under_their_best_class)
{
    const Truth truths[] = {
        {.box = square(0, 40)}, {square(100, 40), 1, false}, {square(200, 40), 1, false}};
    Detection found[] = {{truths[0].box, 0, 0.9},
                         {truths[1].box, 1, 0.8},
                         {truths[0].box, 1, 0.7},
                         {truths[1].box, 0, 0.7},
                         {truths[2].box, 1, 0.5}};
    const Sample sample = {.truths = truths, .truth_count = 3};
    cr_assert_eq(score_summary(&sample, &(Detections){found, 5}, 1, 2).threshold, 0.5);
}

Test(score, the_best_threshold_is_short_and_never_parts_a_tie)
{
    const Truth truths[] = {{.box = square(0, 40)}, {.box = square(100, 40)}};
    const Sample sample = {.truths = truths, .truth_count = 2};
    Detection found[] = {{square(100, 40), 0, 0.6123},
                         {square(0, 40), 0, 0.6177},
                         {square(200, 40), 0, 0.6123},
                         {square(300, 40), 0, 0.6123},
                         {square(400, 40), 0, 0.6123}};
    cr_assert_eq(score_summary(&sample, &(Detections){found, 5}, 1, 1).threshold, 0.617);
    cr_assert_eq(score_summary(&sample, &(Detections){found, 3}, 1, 1).threshold, 0.61);
    cr_assert_eq(score_summary(&sample, &(Detections){0}, 1, 1).threshold, DEFAULT_THRESHOLD);
    cr_assert(isnan(score_summary(NULL, NULL, 0, 1).map50));
}

enum { PHOTOS = 12, FRUIT = 6, RESAMPLES = 11, MOST_TIMES = 3 };

static void draw(int index, int *times, const void *context)
{
    (void)context;
    Random random = random_stream(5, index);
    for (int i = 0; i < PHOTOS; i++)
        times[i] = random_below(&random, MOST_TIMES + 1);
}

Test(score, a_resample_scores_as_its_photos_repeated)
{
    Random random = {1};
    Truth truths[PHOTOS][FRUIT];
    Detection items[PHOTOS][2 * FRUIT];
    Sample samples[PHOTOS], repeated[PHOTOS * MOST_TIMES];
    Detections found[PHOTOS], found_again[PHOTOS * MOST_TIMES];
    int groups[PHOTOS], times[PHOTOS];
    for (int photo = 0; photo < PHOTOS; photo++) {
        for (int i = 0; i < 2 * FRUIT; i++) {
            truths[photo][i / 2] = (Truth){square(60 * (i >> 1), 40), i / 2 % 2, i / 2 == 3};
            items[photo][i] =
                (Detection){square(60 * (i >> 1) + random_uniform(&random, 0, 20), 40), i / 2 % 2,
                            random_uniform(&random, 0, 1)};
        }
        samples[photo] = (Sample){.truths = truths[photo], .truth_count = FRUIT};
        found[photo] = (Detections){items[photo], 2 * FRUIT};
        groups[photo] = photo;
    }
    g_autoptr(Matches) matches = matches_new(samples, found, PHOTOS, 2);
    double map50[RESAMPLES], map50_95[RESAMPLES], at_iou[RESAMPLES];
    score_resamples(matches, (Slice){0}, &(Resamples){RESAMPLES, PHOTOS, groups, draw, NULL},
                    (double *[]){map50, map50_95, at_iou});
    for (int index = 0; index < RESAMPLES; index++) {
        int count = 0;
        draw(index, times, NULL);
        for (int photo = 0; photo < PHOTOS; photo++)
            for (int i = 0; i < times[photo]; i++, count++)
                repeated[count] = samples[photo], found_again[count] = found[photo];
        const ScoreSummary expected = score_summary(repeated, found_again, count, 2);
        assert_near(map50[index], expected.map50);
        assert_near(map50_95[index], expected.map50_95);
    }
}

Test(score, a_region_excuses_any_number_of_any_class_as_far_as_they_lie_in_it)
{
    const Truth truth = {square(0, 40), 0, false};
    const Sample sample = {
        .truths = &truth, .truth_count = 1, .ignored = &(Box){0, 0, 200, 200}, .ignored_count = 1};
    // The third lies 72% in the region, so it is false from IoU 0.75.
    Detection items[] = {{square(50, 10), 1, 0.9},
                         {square(50, 10), 0, 0.9},
                         {square(128, 100), 0, 0.8},
                         {square(0, 40), 0, 0.7},
                         {square(0, 40), 0, 0.6}};
    for (Protocol protocol = PROTOCOL_COCO; protocol <= PROTOCOL_VOC07; protocol++) {
        g_autoptr(Matches) matches =
            matches_by((MatchRules){protocol, USUAL_IOU}, &sample, &(Detections){items, 5}, 1, 2);
        const Scores scores = score_slice(matches, (Slice){0}, 0);
        assert_near(scores.precision, 1);
        assert_near(scores.recall, 1);
        if (protocol == PROTOCOL_COCO)
            assert_near(scores.map50_95, 0.75);
    }
}

Test(score, fallen_fruit_in_a_region_do_not_use_up_the_cap)
{
    const Truth truth = {square(500, 40), 0, false};
    const Sample sample = {
        .truths = &truth, .truth_count = 1, .ignored = &(Box){0, 0, 400, 400}, .ignored_count = 1};
    Detection items[USUAL_CAP + 1] = {{truth.box, 0, 0.5}};
    for (int i = 1; i <= USUAL_CAP; i++)
        items[i] = (Detection){square(i, 10), 0, 0.9};
    assert_near(score_summary(&sample, &(Detections){items, USUAL_CAP + 1}, 1, 1).map50, 1);
}
