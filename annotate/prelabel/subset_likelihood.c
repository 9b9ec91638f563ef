// How likely a photo is to fall in a subset: the subset rule is run on samples of its detections.
#include "annotate/prelabel/sampling.h"
#include "base/random.h"
#include "occlusion/overlap.h"
#include "occlusion/subset.h"

enum { SAMPLES = 16 };

// How far an estimate of occlusion may be off, as a fraction of itself.
#define OCCLUSION_SPREAD 0.2

// A score, stretched so that the threshold becomes a half.
static double probability_of(double score, double threshold)
{
    if (score < threshold)
        return 0.5 * score / threshold;
    return threshold < 1 ? 1 - 0.5 * (1 - score) / (1 - threshold) : 0.5;
}

static Fruit unknown_fruit(Box box)
{
    Fruit fruit = {.box = box};
    for (int kind = 0; kind < FRACTION_KINDS; kind++)
        fruit.given[kind] = fruit.estimated[kind] = NAN;
    return fruit;
}

// Each of `fruit` is real with the probability of its detection.
static Subset sample_subset(const Fruit *fruit, Detections found, double threshold,
                            Settings settings, Random *random)
{
    g_autofree Fruit *real = g_new(Fruit, found.count + 1);
    g_autofree Box *boxes = g_new0(Box, found.count + 1);
    g_autofree double *overlaps = g_new(double, found.count + 1);
    int count = 0;
    for (int i = 0; i < found.count; i++)
        if (random_uniform(random, 0, 1) < probability_of(found.items[i].score, threshold)) {
            boxes[count] = fruit[i].box;
            real[count++] = fruit[i];
        }
    overlap_fractions(boxes, count, overlaps);
    for (int i = 0; i < count; i++) {
        real[i].estimated[FRACTION_OVERLAP] = overlaps[i];
        real[i].estimated[FRACTION_OCCLUSION] *= 1 + OCCLUSION_SPREAD * random_normal(random);
    }
    return subset_of(real, count, settings);
}

bool candidate_weigh(OcclusionEstimator *estimator, Candidate *candidate, double threshold,
                     Subset subset, Settings settings, Error *error)
{
    const Photo *photo = candidate->photo;
    if (photo_subset_is_given(photo)) {
        candidate->likelihood = photo->subset == subset;
        return true;
    }
    const Detections found = candidate->found;
    g_autofree Fruit *fruit = g_new(Fruit, found.count + 1);
    for (int i = 0; i < found.count; i++)
        fruit[i] = unknown_fruit(found.items[i].box);
    if (!occlusion_estimate(estimator, photo, fruit, found.count, error))
        return false;
    Random random = random_stream(0, photo->hash);
    int hits = 0;
    for (int sample = 0; sample < SAMPLES; sample++)
        hits += sample_subset(fruit, found, threshold, settings, &random) == subset;
    candidate->likelihood = (double)hits / SAMPLES;
    return true;
}
