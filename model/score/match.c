// Matches detections to fruit, photo by photo, and ranks them all by score.
#include "model/score/matches.h"

#include "model/ignored.h"

#include <math.h>
#include <string.h>

typedef struct {
    int truth;
    double iou;
} Candidate;

// A fruit while its photo is being matched.
typedef struct {
    Cases target, taken;
} Claim;

typedef struct {
    uint64_t key;
    int photo, item;
} Rank;

// Where one of a photo's detections stands among all.
typedef struct {
    uint32_t place;
    int item;
} GroupScores;

bool box_has_size(Box box, FruitSize size)
{
    static const double least[SIZE_COUNT] = {0, 0, 32 * 32, 96 * 96};
    static const double most[SIZE_COUNT] = {1e10, 32 * 32, 96 * 96, 1e10};
    const double area = box_area(box);
    return (area >= least[size]) & (area <= most[size]);
}

static Cases cases_that_fit(Box box)
{
    Cases cases = 0;
    for (FruitSize size = 0; size < SIZE_COUNT; size++)
        cases |= (Cases)(box_has_size(box, size) * EVERY_IOU) << (size * IOU_COUNT);
    return cases;
}

static Cases cases_reached(double iou, double own_iou)
{
    // As numpy's linspace rounds them, which decides an IoU of exactly 0.9.
    static const double thresholds[COCO_IOUS] = {
        0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95};
    Cases of_one_size = (Cases)(iou >= own_iou) << OWN_IOU, cases = 0;
    for (int i = 0; i < COCO_IOUS; i++)
        of_one_size |= (Cases)(iou >= thresholds[i]) << (IOU_50 + i);
    for (FruitSize size = 0; size < SIZE_COUNT; size++)
        cases |= of_one_size << (size * IOU_COUNT);
    return cases;
}

// The fruit that the detection could match, best first; of equals, COCO takes the later.
static int find_candidates(const Sample *sample, const Detection *detection, double least,
                           Candidate *candidates)
{
    int count = 0;
    const Box box = detection->box;
    for (int i = 0; i < sample->truth_count; i++) {
        const Truth *truth = &sample->truths[i];
        // One branch that is nearly always taken is much faster than five that are a toss-up.
        if ((truth->class_index != detection->class_index) | (truth->box.xmin >= box.xmax) |
            (truth->box.xmax <= box.xmin) | (truth->box.ymin >= box.ymax) |
            (truth->box.ymax <= box.ymin))
            continue;
        const double iou = box_iou(box, truth->box);
        if (iou < least)
            continue;
        int at = count++;
        for (; at > 0 && candidates[at - 1].iou <= iou; at--)
            candidates[at] = candidates[at - 1];
        candidates[at] = (Candidate){i, iou};
    }
    return count;
}

// VOC counts both end pixels of a side, and wants an IoU above the threshold, not at it.
static double voc_iou(Box a, Box b)
{
    return nextafter(box_iou((Box){a.xmin, a.ymin, a.xmax + 1, a.ymax + 1},
                             (Box){b.xmin, b.ymin, b.xmax + 1, b.ymax + 1}),
                     0);
}

// By the other protocols the earlier of equals wins, and Ultralytics has no difficult boxes. All
// but its 8.4 give a detection no second choice.
static int find_other_candidates(Protocol protocol, const Sample *sample,
                                 const Detection *detection, double least, Candidate *candidates)
{
    const bool ultralytics = protocol_is_ultralytics(protocol);
    int count = 0;
    for (int i = 0; i < sample->truth_count; i++) {
        const Truth *truth = &sample->truths[i];
        if (truth->class_index != detection->class_index || (ultralytics && truth->difficult))
            continue;
        const double iou = (ultralytics ? box_iou : voc_iou)(detection->box, truth->box);
        if (iou < least)
            continue;
        int at = count++;
        for (; at > 0 && candidates[at - 1].iou < iou; at--)
            candidates[at] = candidates[at - 1];
        candidates[at] = (Candidate){i, iou};
    }
    return protocol == PROTOCOL_ULTRALYTICS_8_4 ? count : MIN(count, 1);
}

// The regions to ignore stand as one more truth, after the last, that is never a target.
static int add_region_candidate(const Sample *sample, Box box, double least, Candidate *candidates,
                                int count)
{
    const double inside = sample->ignored_count ? ignored_fraction(sample, box) : 0;
    if (inside < least)
        return count;
    int at = count;
    for (; at > 0 && candidates[at - 1].iou <= inside; at--)
        candidates[at] = candidates[at - 1];
    candidates[at] = (Candidate){sample->truth_count, inside};
    return count + 1;
}

// Takes, in each of the `open` cases, the best free candidate that is (or is not) a target.
static Cases take_best(const Candidate *candidates, int count, Claim *claims, Cases open,
                       double own_iou, bool targets)
{
    Cases matched = 0;
    for (int i = 0; i < count; i++) {
        Claim *claim = &claims[candidates[i].truth];
        const Cases taken = open & ~matched & ~claim->taken &
                            cases_reached(candidates[i].iou, own_iou) &
                            (targets ? claim->target : ~claim->target);
        claim->taken |= taken;
        matched |= taken;
    }
    return matched;
}

// Writes a verdict for each detection.
static void match_photo(Matches *matches, int photo, Detections found,
                        const GroupScores *best_first)
{
    const Sample *sample = &matches->samples[photo];
    const MatchRules rules = matches->rules;
    const bool coco = rules.protocol == PROTOCOL_COCO;
    const double least = fmin(rules.iou, USUAL_IOU);
    const bool *is_target = matches->is_target + matches->first_truth[photo];
    double *found_at = matches->found_at + matches->first_truth[photo];
    g_autofree Candidate *candidates = g_new(Candidate, sample->truth_count + 1);
    g_autofree Claim *claims = g_new0(Claim, sample->truth_count + 1);
    g_autofree int *seen_of_class = g_new0(int, matches->class_count);
    for (int i = 0; i < sample->truth_count; i++) {
        claims[i].target = is_target[i] ? cases_that_fit(sample->truths[i].box) : 0;
        found_at[i] = -INFINITY;
    }
    for (int i = 0; i < found.count; i++) {
        // Both lie out of order, and waiting for them was most of this function's time.
        __builtin_prefetch(&found.items[i]);
        __builtin_prefetch(&matches->verdicts[best_first[i].place], 1);
    }
    for (int i = 0; i < found.count; i++) {
        const Detection *detection = &found.items[best_first[i].item];
        Verdict *verdict = &matches->verdicts[best_first[i].place];
        *verdict =
            (Verdict){.score = detection->score,
                      .photo = photo,
                      .class_index = detection->class_index,
                      .past_cap = coco && seen_of_class[detection->class_index]++ >= matches->cap};
        const int fruit =
            coco ? find_candidates(sample, detection, least, candidates)
                 : find_other_candidates(rules.protocol, sample, detection, least, candidates);
        const int count = add_region_candidate(sample, detection->box, least, candidates, fruit);
        verdict->hit = take_best(candidates, count, claims, ~(Cases)0, rules.iou, true);
        const Cases excused = take_best(candidates, count, claims, ~verdict->hit, rules.iou, false);
        verdict->counted = verdict->hit | (cases_that_fit(detection->box) & ~excused);
        for (int j = 0; j < count; j++) {
            const int truth = candidates[j].truth;
            const bool region = truth == sample->truth_count;
            if (!region && claims[truth].taken & 1)
                found_at[truth] = fmax(found_at[truth], detection->score);
            if (region || (!coco && sample->truths[truth].difficult)) // these excuse any number
                claims[truth].taken = 0;
        }
    }
}

// Rises as the score falls.
static uint64_t rank_key(double score)
{
    uint64_t bits = 0;
    score += 0.0; // -0 ties with 0
    memcpy(&bits, &score, sizeof bits);
    return bits >> 63 ? bits : ~bits & (UINT64_MAX >> 1);
}

// A stable radix sort: with qsort, ranking took longer than everything else together.
static Rank *ranked(const Detections *found, int photo_count, size_t count)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    Rank *from = g_new0(Rank, count + 1), *end = from;
    g_autofree Rank *to = g_new0(Rank, count + 1);
    uint64_t varying = 0;
    for (int photo = 0; photo < photo_count; photo++) {
        for (int item = 0; item < found[photo].count; item++, end++) {
            *end = (Rank){rank_key(found[photo].items[item].score), photo, item};
            varying |= end->key ^ from->key;
        }
    }
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        size_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[(from[i].key >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
        Rank *const sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

// With room for the fruit's results, and no verdicts yet.
static Matches *matches_for(MatchRules rules, const Sample *samples, int count, int class_count)
{
    Matches *matches = g_new(Matches, 1);
    *matches = (Matches){.rules = rules,
                         .samples = g_memdup2(samples, count * sizeof *samples),
                         .photo_count = count,
                         .class_count = class_count,
                         .first_truth = g_new0(size_t, count + 1)};
    for (int i = 0; i < count; i++)
        matches->first_truth[i + 1] = matches->first_truth[i] + samples[i].truth_count;
    matches->is_target = g_new0(bool, matches->first_truth[count] + 1);
    matches->found_at = g_new(double, matches->first_truth[count] + 1);
    return matches;
}

// The fruit in a region to ignore have no labels, but their detections take up the cap too.
static int fruit_in_regions(const Sample *sample, Detections found)
{
    int count = 0;
    for (int i = 0; sample->ignored_count && i < found.count; i++)
        count += found.items[i].score >= DEFAULT_THRESHOLD &&
                 is_mostly_ignored(sample, found.items[i].box);
    return count;
}

static int most_fruit_of_a_class(const Sample *samples, const Detections *found, int count,
                                 int class_count)
{
    g_autofree int *fruit = g_new0(int, class_count + 1);
    int most = 0;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const int unlabelled = fruit_in_regions(sample, found[sample - samples]);
        for (int i = 0; i < sample->truth_count; i++) {
            const int so_far = ++fruit[sample->truths[i].class_index] + unlabelled;
            most = MAX(most, so_far);
        }
        for (int i = 0; i < sample->truth_count; i++)
            fruit[sample->truths[i].class_index] = 0;
    }
    return most;
}

// Gives the verdicts to `matches`, which has its targets and cap.
static void match_all(Matches *matches, const Detections *found)
{
    const int count = matches->photo_count;
    // Where each photo's standings start and, once they are filled in, where they end.
    g_autofree size_t *next = g_new0(size_t, count + 1);
    for (int i = 0; i < count; i++)
        next[i + 1] = next[i] + found[i].count;
    const size_t total = matches->verdict_count = next[count];
    Rank *ranks = ranked(found, count, total);
    g_autofree GroupScores *group_scores = g_new(GroupScores, total + 1);
    for (size_t place = 0; place < total; place++)
        group_scores[next[ranks[place].photo]++] =
            (GroupScores){(uint32_t)place, ranks[place].item};
    g_free(ranks);
    matches->verdicts = g_new(Verdict, total);
#pragma omp parallel for schedule(dynamic, 16) if (count > 1)
    for (int i = 0; i < count; i++)
        match_photo(matches, i, found[i], group_scores + next[i] - found[i].count);
    matches_index_classes(matches);
}

Matches *matches_new(const Sample *samples, const Detections *found, int count, int class_count)
{
    return matches_by((MatchRules){PROTOCOL_COCO, USUAL_IOU}, samples, found, count, class_count);
}

Matches *matches_by(MatchRules rules, const Sample *samples, const Detections *found, int count,
                    int class_count)
{
    Matches *matches = matches_for(rules, samples, count, class_count);
    for (int photo = 0; photo < count; photo++)
        for (int i = 0; i < samples[photo].truth_count; i++)
            matches->is_target[matches->first_truth[photo] + i] =
                !samples[photo].truths[i].difficult;
    if (rules.protocol == PROTOCOL_COCO)
        matches->cap = detection_cap(most_fruit_of_a_class(samples, found, count, class_count));
    match_all(matches, found);
    return matches;
}

Matches *matches_among(const Matches *all, const Detections *found, const bool *chosen)
{
    Matches *some = matches_for(all->rules, all->samples, all->photo_count, all->class_count);
    for (size_t i = 0; i < all->first_truth[all->photo_count]; i++)
        some->is_target[i] = all->is_target[i] && chosen[i];
    some->cap = all->cap;
    match_all(some, found);
    return some;
}

void matches_count_with(Matches *matches, const Detections *counted)
{
    matches->counted = matches_by(matches->rules, matches->samples, counted, matches->photo_count,
                                  matches->class_count);
}

int matches_cap(const Matches *matches)
{
    return matches->cap;
}

GPtrArray *matches_divide(const Matches *matches, Slice slice, const int *part_of_photo,
                          int part_count)
{
    g_autofree struct {
        GArray *samples;
        size_t verdict_count;
    } *fractions = g_malloc0_n(part_count, sizeof *fractions);
    g_autofree int *new_number = g_new(int, matches->photo_count);
    for (int i = 0; i < part_count; i++)
        fractions[i].samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    for (int photo = 0; photo < matches->photo_count; photo++) {
        GArray *samples = fractions[part_of_photo[photo]].samples;
        new_number[photo] = (int)g_array_append_val(samples, matches->samples[photo])->len - 1;
    }
    const Ranking ranking = matches_ranking(matches, slice);
    for (size_t i = 0; i < ranking.count; i++)
        fractions[part_of_photo[ranking_at(ranking, i)->photo]].verdict_count++;

    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)matches_free);
    for (int i = 0; i < part_count; i++) {
        g_autoptr(GArray) samples = fractions[i].samples;
        Matches *part = matches_for(matches->rules, (Sample *)samples->data, (int)samples->len,
                                    matches->class_count);
        part->cap = matches->cap;
        part->verdicts = g_new(Verdict, fractions[i].verdict_count);
        g_ptr_array_add(parts, part);
    }
    for (int photo = 0; photo < matches->photo_count; photo++) {
        const Matches *part = parts->pdata[part_of_photo[photo]];
        const size_t to = part->first_truth[new_number[photo]], from = matches->first_truth[photo];
        for (int i = 0; i < matches->samples[photo].truth_count; i++) {
            part->is_target[to + i] = matches->is_target[from + i];
            part->found_at[to + i] = matches->found_at[from + i];
        }
    }
    for (size_t i = 0; i < ranking.count; i++) {
        Verdict verdict = *ranking_at(ranking, i);
        Matches *part = parts->pdata[part_of_photo[verdict.photo]];
        verdict.photo = new_number[verdict.photo];
        part->verdicts[part->verdict_count++] = verdict;
    }
    g_autoptr(GPtrArray) counted =
        matches->counted ? matches_divide(matches->counted, slice, part_of_photo, part_count)
                         : NULL;
    for (int i = 0; i < part_count; i++) {
        Matches *part = parts->pdata[i];
        matches_index_classes(part);
        part->counted = counted ? g_steal_pointer(&counted->pdata[i]) : NULL;
    }
    return parts;
}

int matches_photo_count(const Matches *matches)
{
    return matches->photo_count;
}

void matches_free(Matches *matches)
{
    if (!matches)
        return;
    matches_free(matches->counted);
    g_free(matches->places);
    g_free(matches->targets);
    g_free(matches->first_place);
    g_free(matches->first_target);
    g_free(matches->samples);
    g_free(matches->verdicts);
    g_free(matches->first_truth);
    g_free(matches->is_target);
    g_free(matches->found_at);
    g_free(matches);
}

bool matches_found(const Matches *matches, int photo, int truth, double threshold)
{
    return matches_counted(matches)->found_at[matches->first_truth[photo] + truth] >= threshold;
}
