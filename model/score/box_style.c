#include "model/score/box_style.h"

#include "base/box_pairs.h"
#include "base/order.h"
#include "model/detect/suppress.h"
#include "model/score/matches.h"

// Boxes are of two styles from this ratio of their sides.
#define OTHER_STYLE 1.1
// The photos' ratios fall into two styles where those are this far apart.
#define SECOND_STYLE 1.25
// Of mAP50 or mAP50:95, which resizing must win back.
#define WORTH_TELLING 0.05

enum { FEWEST_PAIRS = 10, FEWEST_PAIRS_A_PHOTO = 3 };

static bool holds_centre(Box box, Box of)
{
    const double x = (of.xmin + of.xmax) / 2, y = (of.ymin + of.ymax) / 2;
    return x > box.xmin && x < box.xmax && y > box.ymin && y < box.ymax;
}

// Appends a detection's side over its label's, for each fruit that has one on it. It takes as many
// detections as there are fruit, since a threshold that was tuned against such labels means little.
static void add_ratios(const Sample *sample, Detections found, GArray *ratios)
{
    if (found.count == 0)
        return;
    g_autofree Detection *best = g_memdup2(found.items, found.count * sizeof *best);
    qsort(best, found.count, sizeof *best, detections_best_first);
    const int count = MIN(found.count, sample->truth_count);
    g_autofree Box *detected = g_new(Box, count + 1);
    g_autofree Box *labelled = g_new(Box, sample->truth_count + 1);
    for (int i = 0; i < count; i++)
        detected[i] = best[i].box;
    for (int i = 0; i < sample->truth_count; i++)
        labelled[i] = sample->truths[i].box;
    g_autoptr(GArray) pairs = box_pairs(detected, count, labelled, sample->truth_count, LOWEST_IOU);
    box_pairs_keep_best(pairs);
    for (guint i = 0; i < pairs->len; i++) {
        const BoxPair pair = g_array_index(pairs, BoxPair, i);
        const Box detection = detected[pair.a], label = labelled[pair.b];
        const double ratio = sqrt(box_area(detection) / box_area(label));
        if (holds_centre(detection, label) && holds_centre(label, detection))
            g_array_append_val(ratios, ratio);
    }
}

// Of those from `first` on, which it sorts. NaN for fewer than `fewest`.
static double median_from(GArray *values, guint first, guint fewest)
{
    const guint count = values->len - first;
    if (count < fewest)
        return NAN;
    double *from = &g_array_index(values, double, first);
    qsort(from, count, sizeof *from, doubles_ascending);
    return (from[(count - 1) / 2] + from[count / 2]) / 2;
}

static bool far_apart(double a, double b, double ratio)
{
    return a > b * ratio || b > a * ratio;
}

// Two people may each have labelled some of the photos. Gives the medians on each side of the cut
// that leaves the least variance in the ratios' logarithms, as in Otsu's method; or NaN.
static void two_styles(GArray *ratios, double styles[2])
{
    g_array_sort(ratios, doubles_ascending);
    const double *sorted = (const double *)ratios->data;
    const guint count = ratios->len;
    double total = 0, below = 0, best = 0;
    for (guint i = 0; i < count; i++)
        total += log(sorted[i]);
    styles[0] = styles[1] = NAN;
    for (guint cut = 1; cut < count; cut++) {
        below += log(sorted[cut - 1]);
        const double gap = (total - below) / (count - cut) - below / cut;
        if (gap * gap * cut * (count - cut) <= best)
            continue;
        best = gap * gap * cut * (count - cut);
        styles[0] = sorted[cut / 2];
        styles[1] = sorted[(cut + count) / 2];
    }
}

// By photo, the ratio to undo, or 1.
static double *ratios_by_photo(const Matches *matches, const Detections *found)
{
    double *by_photo = g_new(double, matches->photo_count + 1);
    g_autoptr(GArray) of_fruit = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) of_photos = g_array_new(FALSE, FALSE, sizeof(double));
    for (int photo = 0; photo < matches->photo_count; photo++) {
        const guint first = of_fruit->len;
        add_ratios(&matches->samples[photo], found[photo], of_fruit);
        by_photo[photo] = median_from(of_fruit, first, 1);
        if (of_fruit->len - first >= FEWEST_PAIRS_A_PHOTO)
            g_array_append_val(of_photos, by_photo[photo]);
    }
    double styles[2];
    two_styles(of_photos, styles);
    const bool two = far_apart(styles[0], styles[1], SECOND_STYLE);
    const double usual = median_from(of_fruit, 0, FEWEST_PAIRS),
                 middle = sqrt(styles[0] * styles[1]);
    for (int photo = 0; photo < matches->photo_count; photo++) {
        const double own = by_photo[photo], ratio = !two         ? usual
                                                    : isnan(own) ? 1
                                                                 : styles[own > middle];
        by_photo[photo] = far_apart(ratio, 1, OTHER_STYLE) ? ratio : 1;
    }
    return by_photo;
}

static Scores score_resized(const Matches *matches, const Detections *found, const double *ratios)
{
    g_autofree Detections *resized = g_new0(Detections, matches->photo_count + 1);
    for (int photo = 0; photo < matches->photo_count; photo++) {
        const int count = resized[photo].count = found[photo].count;
        const double scale = 1 / ratios[photo];
        resized[photo].items = g_memdup2(found[photo].items, count * sizeof(Detection));
        for (int i = 0; i < count; i++) {
            Box *box = &resized[photo].items[i].box;
            *box = box_transform(*box, scale, scale, (1 - scale) * (box->xmin + box->xmax) / 2,
                                 (1 - scale) * (box->ymin + box->ymax) / 2);
        }
    }
    g_autoptr(Matches) again = matches_by(matches->rules, matches->samples, resized,
                                          matches->photo_count, matches->class_count);
    for (int photo = 0; photo < matches->photo_count; photo++)
        g_free(resized[photo].items);
    return score_maps(again, (Slice){0});
}

BoxStyle box_style_find(const Matches *matches, const Detections *found)
{
    g_autofree double *ratios = ratios_by_photo(matches, found);
    g_autoptr(GArray) differing = g_array_new(FALSE, FALSE, sizeof(double));
    for (int photo = 0; photo < matches->photo_count; photo++)
        if (ratios[photo] != 1)
            g_array_append_val(differing, ratios[photo]);
    if (differing->len == 0)
        return (BoxStyle){0};
    const BoxStyle style = {(int)differing->len, median_from(differing, 0, 1),
                            score_resized(matches, found, ratios)};
    const Scores now = score_maps(matches, (Slice){0});
    const double gain =
        fmax(style.resized.map50 - now.map50, style.resized.map50_95 - now.map50_95);
    return gain >= WORTH_TELLING ? style : (BoxStyle){0};
}

double box_style_iou(const BoxStyle *style)
{
    const double nested = pow(fmin(style->side, 1 / style->side), 2);
    return fmax(round(20 * USUAL_IOU * nested) / 20, LOWEST_IOU);
}
