#include "model/train/fit_labels.h"

#include "model/maths/anchor_loss.h"

#include <string.h>

enum { SMALLEST_SIZE = 256, LARGEST_WHOLE = 768, TILE = 640, MOST_ENLARGEMENT = 3 };

// As multiples of the side that the network wants: typical fruit are enlarged to the first, and the
// smallest fifth are kept at the second.
#define ENLARGED_SIDE 0.8
#define SMALL_SIDE 0.4

enum {
    ANCHOR_COUNT = HEAD_LEVELS * HEAD_ANCHORS,
    MAX_FITTED = 2000,
    MEANS_ROUNDS = 30,
    MUTATIONS = 1000
};

static int by_area(const void *a, const void *b)
{
    const Anchor *first = a, *second = b;
    const float difference = first->width * first->height - second->width * second->height;
    return (difference > 0) - (difference < 0);
}

// The targets' sizes, smallest first, in photos whose longer side is `size`.
static GArray *fruit_sizes(const Sample *samples, int count, double size)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(Anchor));
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const double scale = size / MAX(sample->width, sample->height);
        for (int i = 0; i < sample->truth_count; i++) {
            const Box box = sample->truths[i].box;
            const Anchor fruit = {(float)(scale * box_width(box)),
                                  (float)(scale * box_height(box))};
            if (!sample->truths[i].difficult)
                g_array_append_val(sizes, fruit);
        }
    }
    g_array_sort(sizes, by_area);
    return sizes;
}

static Anchor quantile(const GArray *sizes, double fraction)
{
    return g_array_index(sizes, Anchor, (guint)(fraction * sizes->len));
}

// The geometric mean side of the smallest `part` of them. Unlike a quantile, it never jumps.
static double mean_side(const GArray *sizes, double part)
{
    const guint count = (guint)ceil(part * sizes->len);
    double sum = 0;
    for (guint i = 0; i < count; i++) {
        const Anchor fruit = g_array_index(sizes, Anchor, i);
        sum += log((double)fruit.width * fruit.height) / 2;
    }
    return exp(sum / count);
}

static int round_side(double side)
{
    return (int)lround(MIN(side, MAX_SIZE) / SIDE_MULTIPLE) * SIDE_MULTIPLE;
}

PhotoScale scale_for_labels(const Sample *samples, int count, int fruit_side)
{
    g_autoptr(GArray) fractions = fruit_sizes(samples, count, 1);
    double log_sides = 0;
    for (int i = 0; i < count; i++)
        log_sides += log(MAX(samples[i].width, samples[i].height));
    const double native = exp(log_sides / count), wanted = fruit_side / mean_side(fractions, 1);
    const double for_typical = CLAMP(native, ENLARGED_SIDE * wanted, wanted);
    const double for_small = SMALL_SIDE * fruit_side / mean_side(fractions, 0.2);
    const double side = MIN(MAX(for_typical, for_small), MOST_ENLARGEMENT * native);
    const int size = round_side(MAX(side, SMALLEST_SIZE));
    return (PhotoScale){size, size <= LARGEST_WHOLE ? size : TILE};
}

typedef struct {
    double covered;   // fraction of the fruit that some anchor fits
    double closeness; // mean of 1 / the best anchor's ratio, where it fits
} Fit;

static Fit fit_of(const Anchor *anchors, const Anchor *fruit, int count)
{
    Fit fit = {0};
    for (int i = 0; i < count; i++) {
        float best = ANCHOR_MAX_RATIO;
        for (int a = 0; a < ANCHOR_COUNT; a++)
            best = smaller(best, anchor_ratio(fruit[i].width, fruit[i].height, anchors[a]));
        if (best < ANCHOR_MAX_RATIO) {
            fit.covered += 1.0 / count;
            fit.closeness += 1.0 / best / count;
        }
    }
    return fit;
}

// k-means on width and height.
static void move_to_means(Anchor *anchors, const Anchor *fruit, int count)
{
    for (int round = 0; round < MEANS_ROUNDS; round++) {
        Anchor sums[ANCHOR_COUNT] = {0};
        float members[ANCHOR_COUNT] = {0};
        for (int i = 0; i < count; i++) {
            int nearest = 0;
            float least = INFINITY;
            for (int a = 0; a < ANCHOR_COUNT; a++) {
                const float distance =
                    hypotf(fruit[i].width - anchors[a].width, fruit[i].height - anchors[a].height);
                nearest = distance < least ? a : nearest;
                least = smaller(least, distance);
            }
            sums[nearest].width += fruit[i].width;
            sums[nearest].height += fruit[i].height;
            members[nearest]++;
        }
        for (int a = 0; a < ANCHOR_COUNT; a++)
            if (members[a] > 0)
                anchors[a] = (Anchor){sums[a].width / members[a], sums[a].height / members[a]};
    }
}

static float mutated(float side, double strength, Random *random)
{
    const double factor = 1 + strength * random_normal(random);
    return (float)CLAMP(side * CLAMP(factor, 0.3, 3), 2, MAX_SIZE);
}

static void evolve(Anchor *anchors, const Anchor *fruit, int count, Random *random)
{
    double best = 0;
    for (int round = 0; round < MUTATIONS; round++) {
        const double strength = round ? random_uniform(random, 0, 0.1) : 0;
        Anchor trial[ANCHOR_COUNT];
        for (int a = 0; a < ANCHOR_COUNT; a++) {
            trial[a].width = mutated(anchors[a].width, strength, random);
            trial[a].height = mutated(anchors[a].height, strength, random);
        }
        const double closeness = fit_of(trial, fruit, count).closeness;
        if (closeness > best || round == 0) {
            best = closeness;
            memcpy(anchors, trial, sizeof trial);
        }
    }
}

bool fit_anchors(Head *head, const Sample *samples, int count, int size, uint64_t seed)
{
    g_autoptr(GArray) sizes = fruit_sizes(samples, count, size);
    Anchor fruit[MAX_FITTED], anchors[ANCHOR_COUNT];
    const int fitted = (int)MIN(sizes->len, MAX_FITTED);
    for (int i = 0; i < fitted; i++)
        fruit[i] = quantile(sizes, (i + 0.5) / fitted);
    memcpy(anchors, head->anchors, sizeof anchors);
    const double covered = fit_of(anchors, fruit, fitted).covered;
    if (covered > 0.98)
        return false;

    for (int a = 0; a < ANCHOR_COUNT; a++)
        anchors[a] = quantile(sizes, (a + 0.5) / ANCHOR_COUNT);
    move_to_means(anchors, fruit, fitted);
    Random random = {seed};
    evolve(anchors, fruit, fitted, &random);
    if (fit_of(anchors, fruit, fitted).covered <= covered)
        return false;
    qsort(anchors, ANCHOR_COUNT, sizeof(Anchor), by_area);
    memcpy(head->anchors, anchors, sizeof anchors);
    return true;
}
