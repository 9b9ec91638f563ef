// How likely a photo is to fall in a subset: the subset rule is run on many guesses at its labels.
#include "annotate/prelabel/sampling.h"
#include "occlusion/overlap.h"
#include "occlusion/subset.h"
#include "base/random.h"

enum { GUESSES = 16 };

// How far an estimate of occlusion may be off, as a share of itself.
#define OCCLUSION_SPREAD 0.2

static Fruit unknown_fruit(Box box)
{
    Fruit fruit = {.box = box};
    for (int kind = 0; kind < SHARE_KINDS; kind++)
        fruit.given[kind] = fruit.estimated[kind] = NAN;
    return fruit;
}

// Each of `fruit` is real with the odds of its detection.
static Subset guess_subset(const Fruit *fruit, Detections found, double threshold,
                           Settings settings, Random *random)
{
    g_autofree Fruit *real = g_new(Fruit, found.count + 1);
    g_autofree Box *boxes = g_new0(Box, found.count + 1);
    g_autofree double *overlaps = g_new(double, found.count + 1);
    int count = 0;
    for (int i = 0; i < found.count; i++)
        if (random_uniform(random, 0, 1) < next_odds(found.items[i].score, threshold)) {
            boxes[count] = fruit[i].box;
            real[count++] = fruit[i];
        }
    overlap_shares(boxes, count, overlaps);
    for (int i = 0; i < count; i++) {
        real[i].estimated[SHARE_OVERLAP] = overlaps[i];
        real[i].estimated[SHARE_OCCLUSION] *= 1 + OCCLUSION_SPREAD * random_normal(random);
    }
    return subset_of(real, count, settings);
}

bool next_weigh_subset(OcclusionJudge *judge, Candidate *candidate, double threshold, Subset subset,
                       Settings settings, Error *error)
{
    Photo photo = *candidate->photo;
    if (photo_subset_is_given(&photo)) {
        candidate->likelihood = photo.subset == subset;
        return true;
    }
    const Detections found = candidate->found;
    g_autofree Fruit *fruit = g_new(Fruit, found.count + 1);
    for (int i = 0; i < found.count; i++)
        fruit[i] = unknown_fruit(found.items[i].box);
    photo.fruit = fruit;
    photo.fruit_count = found.count;
    if (!occlusion_estimate(judge, &photo, error))
        return false;
    Random random = random_stream(0, photo.hash);
    int hits = 0;
    for (int guess = 0; guess < GUESSES; guess++)
        hits += guess_subset(fruit, found, threshold, settings, &random) == subset;
    candidate->likelihood = (double)hits / GUESSES;
    return true;
}
