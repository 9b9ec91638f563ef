// What must hold of the scores of any photos, tried on seeded ones that are full of ties.
#include "base/random.h"
#include "model/score/score.h"

#include <criterion/criterion.h>

enum { SEEDS = 150, PHOTOS = 5, CLASSES = 3, MOST_FRUIT = 8, MOST_FOUND = 16, SCORE_LEVELS = 12 };

typedef struct {
    Truth truths[PHOTOS][MOST_FRUIT];
    Detection items[PHOTOS][MOST_FOUND];
    Sample samples[PHOTOS];
    Detections found[PHOTOS];
} Orchard;

static Box box_near(Box box, int reach, Random *random)
{
    const double x = box.xmin + random_below(random, reach);
    const double y = box.ymin + random_below(random, reach);
    return (Box){x, y, x + box_width(box) + random_below(random, reach), y + box_height(box)};
}

static Orchard *orchard_new(uint64_t seed)
{
    Random random = {seed};
    Orchard *orchard = g_new0(Orchard, 1);
    for (int photo = 0; photo < PHOTOS; photo++) {
        Truth *truths = orchard->truths[photo];
        for (int i = 0; i < MOST_FRUIT; i++) {
            truths[i].box = box_near((Box){0, 0, 20, 30}, 20, &random);
            truths[i].class_index = random_below(&random, 1 + i % CLASSES);
            truths[i].difficult = random_below(&random, 6) == 0;
        }
        for (int i = 0; i < MOST_FOUND; i++) {
            const Truth *aim = &truths[random_below(&random, MOST_FRUIT)];
            const Box box = box_near(aim->box, 1 + i % 7, &random);
            const double score = (1.0 + random_below(&random, SCORE_LEVELS)) / SCORE_LEVELS;
            orchard->items[photo][i] = (Detection){box, i % 5 ? aim->class_index : 0, score};
        }
        orchard->samples[photo] =
            (Sample){.truths = truths, .truth_count = random_below(&random, MOST_FRUIT + 1)};
        orchard->found[photo] =
            (Detections){orchard->items[photo], random_below(&random, MOST_FOUND + 1)};
    }
    return orchard;
}

// The free fruit that a detection takes, or -1: a target before a difficult one, then the highest
// IoU, then the last.
static int plain_match(const Sample *sample, const Detection *one, const bool *taken, double least)
{
    int best = -1;
    for (int difficult = 0; difficult < 2 && best < 0; difficult++)
        for (int i = 0; i < sample->truth_count; i++) {
            const Truth *truth = &sample->truths[i];
            if (!taken[i] && truth->class_index == one->class_index &&
                truth->difficult == difficult && box_iou(truth->box, one->box) >= least) {
                least = box_iou(truth->box, one->box);
                best = i;
            }
        }
    return best;
}

static int count_targets(const Orchard *orchard, int class_index)
{
    int count = 0;
    for (const Sample *sample = orchard->samples; sample < orchard->samples + PHOTOS; sample++)
        for (int i = 0; i < sample->truth_count; i++)
            count += sample->truths[i].class_index == class_index && !sample->truths[i].difficult;
    return count;
}

// COCO's AP as its definition reads, with no sorting and nothing shared.
static double plain_ap(const Orchard *orchard, int class_index, double least_iou)
{
    const double targets = count_targets(orchard, class_index);
    bool taken[PHOTOS][MOST_FRUIT] = {0};
    double best[RECALL_POINTS] = {0}, right = 0, counted = 0, sum = 0;
    for (int level = SCORE_LEVELS; level > 0; level--)
        for (int photo = 0; photo < PHOTOS; photo++)
            for (int i = 0; i < orchard->found[photo].count; i++) {
                const Detection *one = &orchard->items[photo][i];
                if (one->class_index != class_index || lround(one->score * SCORE_LEVELS) != level)
                    continue;
                const int fruit =
                    plain_match(&orchard->samples[photo], one, taken[photo], least_iou);
                if (fruit >= 0)
                    taken[photo][fruit] = true;
                if (fruit >= 0 && orchard->truths[photo][fruit].difficult)
                    continue;
                right += fruit >= 0;
                counted++;
                for (int at = 0; at < RECALL_POINTS && at * 0.01 <= right / targets; at++)
                    best[at] = fmax(best[at], right / counted);
            }
    for (int at = 0; at < RECALL_POINTS; at++)
        sum += best[at];
    return sum / RECALL_POINTS;
}

static double plain_map(const Orchard *orchard, int thresholds)
{
    double sum = 0, count = 0;
    for (int class_index = 0; class_index < CLASSES; class_index++)
        for (int i = 0; i < thresholds && count_targets(orchard, class_index); i++, count++)
            sum += plain_ap(orchard, class_index, 0.5 + i * ((0.95 - 0.5) / 9));
    return sum / count;
}

static Scores score_orchard(const Orchard *orchard, Protocol protocol, double threshold)
{
    g_autoptr(Matches) matches = matches_by((MatchRules){protocol, USUAL_IOU}, orchard->samples,
                                            orchard->found, PHOTOS, CLASSES);
    return score_slice(matches, (Slice){0}, threshold);
}

static void assert_near(double actual, double expected, int seed)
{
    cr_assert(fabs(actual - expected) < 1e-9 || (isnan(actual) && isnan(expected)),
              "seed %d: %.12g, not %.12g", seed, actual, expected);
}

Test(score_properties, map_is_what_its_definition_gives)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        g_autofree Orchard *orchard = orchard_new(seed);
        const Scores scores = score_orchard(orchard, PROTOCOL_COCO, 0);
        assert_near(scores.map50, plain_map(orchard, 1), seed);
        assert_near(scores.map50_95, plain_map(orchard, 10), seed);
    }
}

Test(score_properties, moving_the_boxes_and_renumbering_the_classes_change_nothing)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        const Protocol protocol = seed % (PROTOCOL_VOC07 + 1);
        g_autofree Orchard *orchard = orchard_new(seed);
        const Scores before = score_orchard(orchard, protocol, 0.5);
        for (int photo = 0; photo < PHOTOS; photo++) {
            for (Truth *one = orchard->truths[photo]; one < orchard->truths[photo] + MOST_FRUIT;
                 one++)
                *one = (Truth){box_transform(one->box, 1, 1, 100 * photo, 7),
                               (one->class_index + 1) % CLASSES, one->difficult};
            for (Detection *one = orchard->items[photo]; one < orchard->items[photo] + MOST_FOUND;
                 one++)
                *one = (Detection){box_transform(one->box, 1, 1, 100 * photo, 7),
                                   (one->class_index + 1) % CLASSES, one->score};
        }
        const Scores after = score_orchard(orchard, protocol, 0.5);
        assert_near(after.map50, before.map50, seed);
        assert_near(after.precision, before.precision, seed);
        assert_near(after.recall, before.recall, seed);
    }
}

static double f1_at(const Matches *matches, double threshold)
{
    const Scores scores = score_slice(matches, (Slice){0}, threshold);
    return fmax(2 * scores.precision * scores.recall / (scores.precision + scores.recall), 0);
}

Test(score_properties, no_threshold_has_a_better_f1_than_the_best)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        g_autofree Orchard *orchard = orchard_new(seed);
        g_autoptr(Matches) matches = matches_new(orchard->samples, orchard->found, PHOTOS, CLASSES);
        double best = 0;
        for (int level = 1; level <= SCORE_LEVELS; level++)
            best = fmax(best, f1_at(matches, (double)level / SCORE_LEVELS));
        assert_near(f1_at(matches, matches_best_threshold(matches)), best, seed);
    }
}

Test(score_properties, a_part_of_the_photos_scores_as_it_would_alone)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        g_autofree Orchard *orchard = orchard_new(seed);
        g_autoptr(Matches) matches = matches_new(orchard->samples, orchard->found, PHOTOS, CLASSES);
        int parts[PHOTOS];
        for (int photo = 0; photo < PHOTOS; photo++)
            parts[photo] = seed >> photo & 1;
        g_autoptr(GPtrArray) divided = matches_divide(matches, (Slice){0}, parts, 2);
        const Scores scores = score_slice(divided->pdata[0], (Slice){0}, 0);
        for (int photo = 0; photo < PHOTOS; photo++)
            if (parts[photo])
                orchard->samples[photo].truth_count = orchard->found[photo].count = 0;
        assert_near(scores.map50_95, plain_map(orchard, 10), seed);
    }
}
