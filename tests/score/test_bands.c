// Scores of some of the fruit, at another IoU, and across two styles of box.
#include "model/score/box_style.h"

#include <criterion/criterion.h>

#define assert_near(actual, expected) cr_assert_float_eq(actual, expected, 1e-9)

enum { PHOTOS = 4, EACH = 15, FRUIT = PHOTOS * EACH };

static Truth truths[FRUIT];
static Detection items[PHOTOS][2 * EACH];
static Sample *samples;
static Detections found[PHOTOS];

static Box square(double x, double y, double side)
{
    return (Box){x, y, x + side, y + side};
}

static void detect(int photo, Detection detection)
{
    found[photo].items = items[photo];
    items[photo][found[photo].count++] = detection;
}

static void label(int fruit, Truth truth)
{
    samples = samples ? samples : g_new0(Sample, PHOTOS);
    truths[fruit] = truth;
    samples[fruit / EACH] = (Sample){.truths = truths + fruit / EACH * EACH, .truth_count = EACH};
}

// Neighbours overlap enough to compete for a detection. Some are missed, and some found twice.
static void make_crowded_rows(void)
{
    for (int n = 0; n < FRUIT; n++) {
        const int photo = n / EACH, x = 12 * (n % EACH) + n % 3 * 2, class_index = n % 7 == 0;
        label(n, (Truth){square(x, 0, 40), class_index, false});
        if (n % 5)
            detect(photo, (Detection){square(x + n * 7 % 11, n * 5 % 17, 40), class_index,
                                      (n * 37 % 61 + 1) / 64.0});
        if (n % 4 == 1)
            detect(photo,
                   (Detection){square(x, n % 8 * 9, 40), class_index, (n * 11 % 59 + 0.5) / 64});
    }
}

// From pycocotools 2.0.11, with an area of -1 for the other bands' fruit.
Test(bands, equal_pycocotools)
{
    static const struct {
        double map50, map50_95, map30, normalised;
    } expected[] = {
        {0.281393613659, 0.057712537768, 0.684764166072, 0.718724210470},
        {0.389336459962, 0.108512528958, 0.688531353135, 0.877442443039},
        {0.404168541854, 0.064003558565, 0.692990013287, 0.877247432192},
    };
    make_crowded_rows();
    g_autoptr(Matches) all =
        matches_by((MatchRules){PROTOCOL_COCO, 0.3}, samples, found, PHOTOS, 2);
    for (int band = 0; band < 3; band++) {
        bool chosen[FRUIT];
        for (int n = 0; n < FRUIT; n++)
            chosen[n] = n % 4 % 3 == band;
        g_autoptr(Matches) some = matches_among(all, found, chosen);
        const Scores scores = score_maps(some, (Slice){0});
        assert_near(scores.map50, expected[band].map50);
        assert_near(scores.map50_95, expected[band].map50_95);
        assert_near(scores.map_at_iou, expected[band].map30);
        assert_near(normalised_map(some, all), expected[band].normalised);
    }
}

// Every fruit is found, after 15 false detections. `side` is the labels' in the first photos.
static void make_spaced_rows(int photos, double side)
{
    for (int n = 0; n < FRUIT; n++) {
        const int photo = n / EACH, x = 100 * (n % EACH);
        const double own = photo < photos ? side : 40;
        label(n, (Truth){square(x - own / 2, -own / 2, own), 0, false});
        detect(photo, (Detection){square(x - 20, -20, 40), 0, 0.5});
        if (n % 4 == 0)
            detect(photo, (Detection){square(x, 500, 40), 0, 0.9});
    }
}

Test(bands, few_fruit_lower_ap_but_not_normalised_ap_under_any_protocol)
{
    make_spaced_rows(0, 0);
    const bool chosen[FRUIT] = {true, true, true, true, true};
    for (Protocol protocol = 0; protocol <= PROTOCOL_VOC07; protocol++) {
        g_autoptr(Matches) all =
            matches_by((MatchRules){protocol, USUAL_IOU}, samples, found, PHOTOS, 1);
        g_autoptr(Matches) some = matches_among(all, found, chosen);
        cr_assert_float_eq(score_maps(some, (Slice){0}).map50, 5.0 / 20, 0.005);
        assert_near(normalised_map(some, all), 60.0 / 75);
    }
}

static BoxStyle style_of_rows(int photos, double side)
{
    make_spaced_rows(photos, side);
    g_autoptr(Matches) matches = matches_new(samples, found, PHOTOS, 1);
    return box_style_find(matches, found);
}

Test(box_style, loose_labels_are_told_from_a_poor_detector)
{
    const BoxStyle style = style_of_rows(PHOTOS, 64);
    cr_assert_eq(style.photos, PHOTOS);
    assert_near(style.side, 40.0 / 64);
    assert_near(style.resized.map50_95, 60.0 / 75);
    assert_near(box_style_iou(&style), 0.2);
}

Test(box_style, may_be_that_of_some_photos_only)
{
    const BoxStyle style = style_of_rows(2, 25);
    cr_assert_eq(style.photos, 2);
    assert_near(style.side, 40.0 / 25);
    assert_near(style.resized.map50, 60.0 / 75);
}

Test(box_style, a_slight_difference_is_none)
{
    cr_assert_eq(style_of_rows(PHOTOS, 43).photos, 0);
}

Test(box_style, is_not_blamed_where_resizing_would_not_help)
{
    make_spaced_rows(PHOTOS, 64);
    for (int n = 0; n < FRUIT; n++)
        truths[n].class_index = 1;
    g_autoptr(Matches) matches = matches_new(samples, found, PHOTOS, 2);
    cr_assert_eq(box_style_find(matches, found).photos, 0);
}
