// The rules in which the protocols differ, and the kinds of error, on cases worked out by hand.
#include "model/score/diagnose.h"

#include <criterion/criterion.h>

enum { PROTOCOLS = PROTOCOL_VOC07 + 1 };

#define SPAN(from, to)                                                                             \
    {                                                                                              \
        from, 0, to, 100                                                                           \
    }

// `expected` is mAP50 by COCO, YOLOv5, Ultralytics 8.4, VOC 2010 and VOC 2007.
static void assert_maps(const Truth *truths, int truth_count, Detections found,
                        const double expected[PROTOCOLS])
{
    const Sample sample = {.truths = truths, .truth_count = truth_count};
    for (Protocol protocol = 0; (int)protocol < PROTOCOLS; protocol++) {
        g_autoptr(Matches) matches =
            matches_by((MatchRules){protocol, USUAL_IOU}, &sample, &found, 1, 1);
        const double map50 = score_slice(matches, (Slice){0}, 0.25).map50;
        cr_expect_float_eq(map50, expected[protocol], 1e-9, "%s: %.6f", PROTOCOL_NAMES[protocol],
                           map50);
    }
}

Test(protocols, turn_a_curve_into_ap_each_in_its_way)
{
    const Truth truths[] = {{.box = SPAN(0, 100)}, {.box = SPAN(200, 300)}};
    const Detections one_hit = {&(Detection){SPAN(0, 100), 0, 0.9}, 1};
    assert_maps(truths, 1, one_hit, (double[]){1, 0.995, 0.995, 1, 1});
    assert_maps(truths, 2, one_hit, (double[]){51.0 / 101, 0.75, 0.495, 0.5, 6.0 / 11});
}

Test(protocols, only_some_give_a_second_choice)
{
    const Truth truths[] = {{.box = SPAN(0, 100)}, {.box = SPAN(20, 120)}};
    Detection found[] = {{SPAN(0, 100), 0, 0.9}, {SPAN(5, 105), 0, 0.8}};
    assert_maps(truths, 2, (Detections){found, 2}, (double[]){1, 0.6225, 0.995, 0.5, 6.0 / 11});
}

Test(protocols, a_difficult_box_excuses_one_detection_none_or_all)
{
    const Truth truths[] = {{.box = SPAN(0, 100), .difficult = true}, {.box = SPAN(200, 300)}};
    Detection found[] = {{SPAN(0, 100), 0, 0.9}, {SPAN(0, 100), 0, 0.8}, {SPAN(200, 300), 0, 0.7}};
    assert_maps(truths, 2, (Detections){found, 3}, (double[]){0.5, 0.995 / 3, 0.995 / 3, 1, 1});
}

Test(protocols, voc_counts_end_pixels_and_wants_more_than_half)
{
    const Truth truth = {.box = SPAN(0, 99)};
    assert_maps(&truth, 1, (Detections){&(Detection){SPAN(0, 49.25), 0, 0.9}, 1},
                (double[]){0, 0, 0, 1, 1});
    assert_maps(&truth, 1, (Detections){&(Detection){SPAN(0, 49), 0, 0.9}, 1},
                (double[PROTOCOLS]){0});
}

Test(protocols, every_error_has_one_kind)
{
    const Truth truths[] = {{.box = SPAN(0, 100)},
                            {.box = SPAN(200, 300)},
                            {.box = SPAN(400, 500)},
                            {.box = SPAN(600, 700), .difficult = true}};
    Detection found[] = {{SPAN(900, 990), 0, 0.5}, {SPAN(0, 100), 0, 0.9},
                         {SPAN(5, 100), 0, 0.8},   {SPAN(200, 300), 1, 0.7},
                         {SPAN(470, 570), 0, 0.6}, {SPAN(600, 700), 0, 0.4},
                         {SPAN(400, 500), 0, 0.1}};
    const int expected[][3] = {
        {MATCH_FOUND, 0, 0},         {MATCH_DUPLICATE, -1, 0},  {MATCH_WRONG_CLASS, 0, 1},
        {MATCH_BADLY_PLACED, -1, 0}, {MATCH_BACKGROUND, -1, 0}, {MATCH_IGNORED, -1, -1},
        {MATCH_MISSED, -1, -1},      {MATCH_MISSED, 0, -1},     {MATCH_IGNORED, -1, -1}};
    g_autoptr(GArray) findings =
        diagnose_photo(&(Sample){.truths = truths, .truth_count = 4}, (Detections){found, 7}, 2,
                       (MatchRules){PROTOCOL_COCO, USUAL_IOU}, 0.25);
    cr_assert_eq(findings->len, G_N_ELEMENTS(expected));
    for (guint i = 0; i < findings->len; i++) {
        const Finding one = g_array_index(findings, Finding, i);
        cr_expect_arr_eq(((int[]){one.type, one.labelled_as, one.detected_as}), expected[i],
                         sizeof expected[i], "finding %u", i);
    }
}
