// Precision, recall and average precision, from matched detections.
#include "model/score/matches.h"

#include "base/vectors.h"
#include "model/detect/suppress.h"

#include <math.h>

// Weightings that one pass scores side by side, in vector registers.
enum { LANES = 8 };
typedef double Lanes[LANES];

// A stretch of one class's ranking, from one group: false alarms, then perhaps one that matched.
typedef struct {
    int group, count;
    uint16_t hit, ignored; // by IoU, for the last of them
} Step;

// A slice's precision-recall curves, ready to be weighted.
typedef struct {
    Protocol protocol;
    int own_iou; // IOU_50 where the rules' IoU is that, which saves a curve
    int class_count, group_count;
    GArray **steps; // by class, best first
    int *fruit;     // [class][group]
} Curves;

// Of the IoU thresholds it keeps those that are `wanted`.
static void add_step(GArray *steps, int group, unsigned hit, unsigned counted, unsigned wanted)
{
    if (!(counted & wanted))
        return;
    Step step = {group, 1, wanted & hit, wanted & ~counted};
    Step *last = steps->len ? &g_array_index(steps, Step, steps->len - 1) : NULL;
    if (last && last->group == group && !(last->hit | last->ignored)) {
        step.count += last->count;
        *last = step;
    } else {
        g_array_append_val(steps, step);
    }
}

// With no `group_of_photo`, all photos are one group.
static Curves curves_new(const Matches *matches, Slice slice, const int *group_of_photo,
                         int group_count)
{
    const int start = slice_start(slice), classes = slice_end(matches, slice) - start;
    const int own_iou = matches->rules.iou == USUAL_IOU ? IOU_50 : OWN_IOU;
    const Curves curves = {matches->rules.protocol,
                           own_iou,
                           classes,
                           group_count,
                           g_new(GArray *, classes),
                           g_new0(int, (size_t)classes *group_count)};
    for (int i = 0; i < classes; i++)
        curves.steps[i] = g_array_new(FALSE, FALSE, sizeof(Step));
    const Targets targets = matches_targets(matches, slice);
    for (const Target *target = targets.first; target < targets.end; target++)
        curves.fruit[(target->class_index - start) * group_count +
                     (group_of_photo ? group_of_photo[target->photo] : 0)] +=
            target_has_size(target, slice.size);
    const Ranking ranking = matches_ranking(matches, slice);
    for (size_t i = 0; i < ranking.count; i++) {
        const Verdict *verdict = ranking_at(ranking, i);
        if (!verdict->past_cap)
            add_step(curves.steps[verdict->class_index - start],
                     group_of_photo ? group_of_photo[verdict->photo] : 0,
                     cases_of_size(verdict->hit, slice.size),
                     cases_of_size(verdict->counted, slice.size), EVERY_IOU >> own_iou << own_iou);
    }
    return curves;
}

static void curves_clear(Curves *curves)
{
    for (int i = 0; i < curves->class_count; i++)
        g_array_unref(curves->steps[i]);
    g_free(curves->steps);
    g_free(curves->fruit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Curves, curves_clear)

// How many of COCO's recall points after 0 are reached. They are multiples of the double 0.01, so
// a recall of 35/100 falls just short of the 35th.
static inline double points_reached(double hits, double fruit)
{
    const double recall = hits / fruit, nearest = (int)(recall * 100 + 0.5);
    return nearest - (nearest * 0.01 > recall ? 1.0 : 0.0);
}

// One IoU threshold's curve, at some place in the ranking.
typedef struct {
    Lanes hits, ignored;  // up to here
    Lanes points;         // recall points reached up to here
    Lanes best, area_sum; // the best precision from here on, and its sum over the points passed
} Walk;

static inline void add_weighted(double *restrict sum, const double *restrict weight, double factor)
{
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        sum[lane] += factor * weight[lane];
}

static inline void walk_back_over_hit(Walk *restrict walk, const double *restrict weight,
                                      const double *restrict ranked, const double *restrict fruit)
{
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++) {
        const double shown = ranked[lane] - walk->ignored[lane];
        const double precision = walk->hits[lane] / (shown > 1 ? shown : 1);
        const double best = precision > walk->best[lane] ? precision : walk->best[lane];
        walk->hits[lane] -= weight[lane];
        const double points = points_reached(walk->hits[lane], fruit[lane]);
        walk->area_sum[lane] += best * (walk->points[lane] - points);
        walk->best[lane] = best;
        walk->points[lane] = points;
    }
}

// Each recall point takes the best precision at or after it, so this goes to the end of the
// ranking and walks back. `fruit` is at least 1.
WIDEST_VECTORS static void average_precisions(const GArray *ranking, const Lanes *weights,
                                              const Lanes fruit, Lanes ap[IOU_COUNT])
{
    const Step *steps = (const Step *)ranking->data;
    Walk walks[IOU_COUNT] = {0};
    Lanes ranked = {0};
    guint length = ranking->len;
    while (length && !steps[length - 1].hit) // what follows the last hit changes nothing
        length--;
    for (guint i = 0; i < length; i++) {
        const double *weight = weights[steps[i].group];
        add_weighted(ranked, weight, steps[i].count);
        for (unsigned left = steps[i].hit; left; left &= left - 1)
            add_weighted(walks[__builtin_ctz(left)].hits, weight, 1);
        for (unsigned left = steps[i].ignored; left; left &= left - 1)
            add_weighted(walks[__builtin_ctz(left)].ignored, weight, 1);
    }
    for (int iou = 0; iou < IOU_COUNT; iou++)
        for (int lane = 0; lane < LANES; lane++)
            walks[iou].points[lane] = points_reached(walks[iou].hits[lane], fruit[lane]);
    for (guint i = length; i-- > 0;) {
        const double *weight = weights[steps[i].group];
        for (unsigned left = steps[i].hit; left; left &= left - 1)
            walk_back_over_hit(&walks[__builtin_ctz(left)], weight, ranked, fruit);
        for (unsigned left = steps[i].ignored; left; left &= left - 1)
            add_weighted(walks[__builtin_ctz(left)].ignored, weight, -1);
        add_weighted(ranked, weight, -steps[i].count);
    }
    for (int iou = 0; iou < IOU_COUNT; iou++)
        for (int lane = 0; lane < LANES; lane++)
            ap[iou][lane] = (walks[iou].area_sum[lane] + walks[iou].best[lane]) / 101;
}

// By any rules but COCO's, for one weighting.
static void other_average_precisions(Protocol protocol, const GArray *ranking, const Lanes *weights,
                                     double fruit, int lane, Lanes ap[IOU_COUNT])
{
    const Step *steps = (const Step *)ranking->data;
    size_t room = 1;
    for (guint i = 0; i < ranking->len; i++)
        room += steps[i].hit != 0;
    g_autofree CurvePoint *points = g_new(CurvePoint, IOU_COUNT * room);
    double ranked = 0, hits[IOU_COUNT] = {0}, ignored[IOU_COUNT] = {0};
    int counts[IOU_COUNT] = {0};
    for (guint i = 0; i < ranking->len; i++) {
        const double weight = weights[steps[i].group][lane];
        ranked += weight * steps[i].count;
        for (unsigned left = steps[i].ignored; left; left &= left - 1)
            ignored[__builtin_ctz(left)] += weight;
        for (unsigned left = weight ? steps[i].hit : 0; left; left &= left - 1) {
            const int iou = __builtin_ctz(left);
            hits[iou] += weight;
            points[iou * room + counts[iou]++] =
                (CurvePoint){hits[iou] / fruit, hits[iou] / (ranked - ignored[iou])};
        }
    }
    for (int iou = 0; iou < IOU_COUNT; iou++)
        ap[iou][lane] = protocol_average_precision(protocol, points + iou * room, counts[iou],
                                                   hits[iou] / fmax(ranked - ignored[iou], 1));
}

// Means over the classes that have fruit. `weights` is by group.
static void mean_average_precisions(const Curves *curves, const Lanes *weights,
                                    Lanes maps[MAP_KINDS])
{
    Lanes classes = {0}, sums[MAP_KINDS] = {0};
    for (int class_index = 0; class_index < curves->class_count; class_index++) {
        Lanes fruit = {0}, ap[IOU_COUNT];
        for (int group = 0; group < curves->group_count; group++)
            add_weighted(fruit, weights[group],
                         curves->fruit[class_index * curves->group_count + group]);
        for (int lane = 0; lane < LANES; lane++) {
            classes[lane] += fruit[lane] > 0;
            fruit[lane] = fmax(fruit[lane], 1); // with no fruit there are no hits, and AP adds 0
        }
        const GArray *ranking = curves->steps[class_index];
        if (curves->protocol == PROTOCOL_COCO)
            average_precisions(ranking, weights, fruit, ap);
        else
            for (int lane = 0; lane < LANES; lane++)
                other_average_precisions(curves->protocol, ranking, weights, fruit[lane], lane, ap);
        add_weighted(sums[MAP50], ap[IOU_50], 1);
        add_weighted(sums[MAP_AT_IOU], ap[curves->own_iou], 1);
        for (int iou = IOU_50; iou < IOU_COUNT; iou++)
            add_weighted(sums[MAP50_95], ap[iou], 1);
    }
    for (MapKind kind = 0; kind < MAP_KINDS; kind++) {
        const int ious = kind == MAP50_95 ? COCO_IOUS : 1;
        for (int lane = 0; lane < LANES; lane++)
            maps[kind][lane] = classes[lane] ? sums[kind][lane] / (ious * classes[lane]) : NAN;
    }
}

Scores score_maps(const Matches *matches, Slice slice)
{
    static const Lanes once[1] = {{1}};
    g_auto(Curves) curves = curves_new(matches, slice, NULL, 1);
    Lanes maps[MAP_KINDS];
    mean_average_precisions(&curves, once, maps);
    return (Scores){
        .map50 = maps[MAP50][0], .map50_95 = maps[MAP50_95][0], .map_at_iou = maps[MAP_AT_IOU][0]};
}

Scores score_slice(const Matches *matches, Slice slice, double threshold)
{
    Scores scores = {.fruit = matches_fruit(matches, slice)};
    Scores by_size[SIZE_COUNT];
#pragma omp parallel for schedule(dynamic)
    for (int size = 0; size < SIZE_COUNT; size++) {
        Slice part = slice;
        part.size = size;
        const bool inside = slice.size == SIZE_ANY || slice.size == part.size;
        by_size[size] = inside ? score_maps(matches, part) : (Scores){.map50_95 = NAN};
        scores.ap_by_size[size] = by_size[size].map50_95;
    }
    scores.map50 = by_size[slice.size].map50;
    scores.map_at_iou = by_size[slice.size].map_at_iou;
    scores.map50_95 = scores.ap_by_size[SIZE_ANY] = by_size[slice.size].map50_95;

    double hits = 0, counted = 0;
    const Ranking ranking = matches_ranking(matches_counted(matches), slice);
    for (size_t i = 0; i < ranking.count && ranking_at(ranking, i)->score >= threshold; i++) {
        hits += cases_of_size(ranking_at(ranking, i)->hit, slice.size) & 1;
        counted += verdict_counts_in(ranking_at(ranking, i), slice.size);
    }
    scores.precision = counted ? hits / counted : NAN;
    scores.recall = scores.fruit ? hits / scores.fruit : NAN;
    scores.f1 = scores.fruit ? 2 * hits / (counted + scores.fruit) : NAN;
    if (protocol_is_ultralytics(matches->rules.protocol)) {
        const CurvePoint mean = mean_over_classes(matches, slice, threshold, &scores.f1);
        scores.precision = mean.precision;
        scores.recall = mean.recall;
    }
    if (scores.fruit == 0) // no detection could have been right
        scores.precision = NAN;
    return scores;
}

// Each class's hits weigh as if it had as many fruit as in `all`.
static bool normalised_curve(const Matches *matches, const Matches *all, Slice slice,
                             double precision[RECALL_POINTS])
{
    double sums[RECALL_POINTS] = {0};
    int classes = 0;
    for (int at = slice_start(slice); at < slice_end(matches, slice); at++) {
        const Slice one = {true, at, slice.size};
        const int fruit = matches_fruit(matches, one);
        double best[RECALL_POINTS + 1] = {0}, hits = 0, shown = 0;
        const double weight = (double)matches_fruit(all, one) / MAX(fruit, 1);
        classes += fruit > 0;
        const Ranking ranking = matches_ranking(matches, one);
        for (size_t i = 0; fruit && i < ranking.count; i++) {
            const Verdict *verdict = ranking_at(ranking, i);
            if (verdict->past_cap || !verdict_counts_in(verdict, one.size))
                continue;
            hits += cases_of_size(verdict->hit, one.size) & 1;
            const int point = (int)points_reached(hits, fruit);
            best[point] = fmax(best[point], weight * hits / (weight * hits + ++shown - hits));
        }
        for (int point = RECALL_POINTS - 1; point >= 0; point--)
            sums[point] += best[point] = fmax(best[point], best[point + 1]);
    }
    for (int point = 0; point < RECALL_POINTS; point++)
        precision[point] = sums[point] / MAX(classes, 1);
    return classes > 0;
}

bool precision_curve(const Matches *matches, Slice slice, double precision[RECALL_POINTS])
{
    return normalised_curve(matches, matches, slice, precision);
}

double normalised_map(const Matches *some, const Matches *all)
{
    double precision[RECALL_POINTS], sum = 0;
    if (!normalised_curve(some, all, (Slice){0}, precision))
        return NAN;
    for (int point = 0; point < RECALL_POINTS; point++)
        sum += precision[point];
    return sum / RECALL_POINTS;
}

void score_resamples(const Matches *matches, Slice slice, const Resamples *resamples,
                     double *const maps[MAP_KINDS])
{
    const int groups = resamples->group_count;
    g_auto(Curves) curves = curves_new(matches, slice, resamples->group_of_photo, groups);
#pragma omp parallel for schedule(dynamic)
    for (int first = 0; first < resamples->count; first += LANES) {
        const int lanes = MIN(LANES, resamples->count - first);
        g_autofree int *times = g_new(int, groups);
        g_autofree Lanes *weights = g_new0(Lanes, groups);
        for (int lane = 0; lane < lanes; lane++) {
            resamples->draw(first + lane, times, resamples->context);
            for (int group = 0; group < groups; group++)
                weights[group][lane] = times[group];
        }
        Lanes weighted[MAP_KINDS];
        mean_average_precisions(&curves, (const Lanes *)weights, weighted);
        for (MapKind kind = 0; kind < MAP_KINDS; kind++)
            for (int lane = 0; lane < lanes; lane++)
                maps[kind][first + lane] = weighted[kind][lane];
    }
}

// The number with the fewest decimals above `low` and at most `high`, so that the threshold as
// printed is the threshold as used.
static double shortest_between(double low, double high)
{
    for (int decimals = 2; decimals <= 12; decimals++) {
        const double scale = pow(10, decimals), rounded = floor(high * scale) / scale;
        if (rounded > low && rounded <= high)
            return rounded;
    }
    return high;
}

double matches_best_threshold(const Matches *matches)
{
    matches = matches_counted(matches);
    const int fruit = matches_fruit(matches, (Slice){0});
    double hits = 0, counted = 0, best_f1 = 0, lowest_kept = 0, highest_dropped = 0;
    for (size_t i = 0; fruit && i < matches->verdict_count; i++) {
        const Verdict *verdict = &matches->verdicts[i];
        hits += verdict->hit & 1;
        counted += verdict->counted & 1;
        const double next = i + 1 < matches->verdict_count ? verdict[1].score : -INFINITY;
        const double f1 = 2 * hits / (counted + fruit);
        if (next < verdict->score && f1 > best_f1) {
            best_f1 = f1;
            lowest_kept = verdict->score;
            highest_dropped = next;
        }
    }
    return best_f1 > 0 ? shortest_between(fmax(highest_dropped, 0), lowest_kept)
                       : DEFAULT_THRESHOLD;
}

static void count_under_best_class(Matches *matches, const Detections *found)
{
    g_autofree Detections *counted = g_new0(Detections, matches->photo_count + 1);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < matches->photo_count; i++)
        counted[i] = suppress_again(found[i], matches->class_count, DETECT_FOR_COUNTING);
    matches_count_with(matches, counted);
    for (int i = 0; i < matches->photo_count; i++)
        g_free(counted[i].items);
}

ScoreSummary score_summary(const Sample *samples, const Detections *found, int count,
                           int class_count)
{
    g_autoptr(Matches) matches = matches_new(samples, found, count, class_count);
    const Scores scores = score_maps(matches, (Slice){0});
    if (class_count > 1)
        count_under_best_class(matches, found);
    return (ScoreSummary){scores.map50, scores.map50_95, matches_best_threshold(matches)};
}
