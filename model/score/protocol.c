// Where the other protocols' arithmetic differs from COCO's. Their matching is in match.c.
#include "model/score/matches.h"

#include <math.h>

enum { CONFIDENCES = 1000, SMOOTHING_REACH = 50 }; // of Ultralytics' F1 curve

const char *const PROTOCOL_NAMES[] = {"coco", "ultralytics", "ultralytics-8.4",
                                      "voc",  "voc07",       NULL};

static double area_under_steps(const CurvePoint *points, int count)
{
    double area = 0;
    for (int i = 0; i < count; i++)
        area += (points[i].recall - (i ? points[i - 1].recall : 0)) * points[i].precision;
    return area;
}

static double eleven_point_mean(const CurvePoint *points, int count)
{
    double sum = 0;
    for (int step = 0, at = 0; step <= 10; step++) {
        while (at < count && points[at].recall < step * 0.1)
            at++;
        sum += at < count ? points[at].precision : 0;
    }
    return sum / 11;
}

// Past the last hit, precision falls in a straight line from `tail` to 0 at full recall.
static double trapezoids(const CurvePoint *points, int count, double tail)
{
    double sum = 0;
    for (int step = 0, at = 0; step < 100; step++) {
        const double recall = step * 0.01;
        while (at < count && points[at].recall <= recall)
            at++;
        const double precision =
            at < count ? points[at].precision : tail * (1 - recall) / (1 - points[at - 1].recall);
        sum += step ? precision : precision / 2;
    }
    return sum / 100;
}

double protocol_average_precision(Protocol protocol, CurvePoint *points, int count,
                                  double last_precision)
{
    if (count == 0)
        return 0;
    for (int i = count - 1; i > 0; i--)
        points[i - 1].precision = fmax(points[i - 1].precision, points[i].precision);
    if (protocol_is_ultralytics(protocol))
        return trapezoids(points, count, protocol == PROTOCOL_ULTRALYTICS ? last_precision : 0);
    return protocol == PROTOCOL_VOC ? area_under_steps(points, count)
                                    : eleven_point_mean(points, count);
}

// One class's curve at each of the falling `scores`, interpolated between its detections.
static void read_curve(const Matches *matches, Slice slice, int fruit, const double *scores,
                       int count, CurvePoint *points)
{
    CurvePoint before = {0, 1};
    double hits = 0, shown = 0, score_before = 0;
    int at = 0;
    const Ranking ranking = matches_ranking(matches, slice);
    for (size_t i = 0; i < ranking.count && at < count; i++) {
        const Verdict *verdict = ranking_at(ranking, i);
        if (!verdict_counts_in(verdict, slice.size))
            continue;
        hits += cases_of_size(verdict->hit, slice.size) & 1;
        const CurvePoint here = {hits / fruit, hits / ++shown};
        for (; at < count && scores[at] > verdict->score; at++) {
            const double way =
                shown > 1 ? (score_before - scores[at]) / (score_before - verdict->score) : 0;
            points[at] = (CurvePoint){before.recall + way * (here.recall - before.recall),
                                      before.precision + way * (here.precision - before.precision)};
        }
        before = here;
        score_before = verdict->score;
    }
    for (; at < count; at++)
        points[at] = shown ? before : (CurvePoint){0, 0};
}

// Sums over the slice's classes that have fruit, and returns how many do.
static int sum_over_classes(const Matches *matches, Slice slice, const double *scores, int count,
                            CurvePoint *sums, double *f1_sums)
{
    g_autofree CurvePoint *points = g_new0(CurvePoint, count);
    int classes = 0;
    for (int at = slice_start(slice); at < slice_end(matches, slice); at++) {
        const Slice one = {true, at, slice.size};
        const int fruit = matches_fruit(matches, one);
        if (fruit == 0)
            continue;
        classes++;
        read_curve(matches, one, fruit, scores, count, points);
        for (int i = 0; i < count; i++) {
            const CurvePoint point = points[i];
            sums[i].recall += point.recall;
            sums[i].precision += point.precision;
            if (point.recall > 0)
                f1_sums[i] += 2 * point.recall * point.precision / (point.recall + point.precision);
        }
    }
    return classes;
}

CurvePoint mean_over_classes(const Matches *matches, Slice slice, double threshold, double *f1)
{
    CurvePoint sum = {0};
    double f1_sum = 0;
    const int classes = sum_over_classes(matches, slice, &threshold, 1, &sum, &f1_sum);
    *f1 = classes ? f1_sum / classes : NAN;
    return classes ? (CurvePoint){sum.recall / classes, sum.precision / classes}
                   : (CurvePoint){NAN, NAN};
}

double matches_smoothed_threshold(const Matches *matches)
{
    double scores[CONFIDENCES], f1[CONFIDENCES] = {0}, best = -1, threshold = 0;
    CurvePoint sums[CONFIDENCES] = {0};
    for (int i = 0; i < CONFIDENCES; i++)
        scores[i] = (CONFIDENCES - 1 - i) / (CONFIDENCES - 1.0);
    sum_over_classes(matches, (Slice){0}, scores, CONFIDENCES, sums, f1);
    for (int i = 0; i < CONFIDENCES; i++) {
        double smoothed = 0;
        for (int j = i - SMOOTHING_REACH; j <= i + SMOOTHING_REACH; j++)
            smoothed += f1[CLAMP(j, 0, CONFIDENCES - 1)];
        if (smoothed >= best) {
            best = smoothed;
            threshold = scores[i];
        }
    }
    return threshold;
}
