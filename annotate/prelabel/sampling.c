// A greedy choice: each pick is the photo whose doubt, times its distance from the nearest photo
// that is labelled or picked, is greatest.
#include "annotate/prelabel/sampling.h"

#include "base/random.h"

// What tells one kind of scene from another.
enum { SHARPNESS, SHADOWS, HIGHLIGHTS, BLOWN, BRIGHTNESS, CROWDING, FRUIT_SIZE, TRAITS };

// A subset's likelihood comes before worth, but only in steps, so that worth still counts.
enum { LIKELIHOOD_STEPS = 4 };

#define LEAST_DOUBT 0.01 // so that variety still orders photos with no doubt at all
#define GROUP_MATE_WORTH 0.5

typedef struct {
    double values[TRAITS];
} Traits;

typedef struct {
    const Picking *picking;
    Candidate *candidates;
    int count;
    Traits *traits;     // by candidate
    double *nearest;    // likewise: the squared distance to what is covered, at most 1
    Traits weights;     // make a standard deviation in every trait a distance of 1
    bool *near, *group; // by Picking's numbers: which hold a photo that is covered
} Picker;

double next_odds(double score, double threshold)
{
    if (score < threshold)
        return 0.5 * score / threshold;
    return threshold < 1 ? 1 - 0.5 * (1 - score) / (1 - threshold) : 0.5;
}

double next_doubt(Detections found, double threshold)
{
    double sum = 0;
    for (int i = 0; i < found.count; i++)
        sum += 1 - fabs(2 * next_odds(found.items[i].score, threshold) - 1);
    return sum / sqrt(1 + found.count);
}

static Traits traits_of(const Photo *photo, int fruit, double fruit_area)
{
    double grey = 0;
    for (size_t i = 0; i < sizeof photo->signature.grey; i++)
        grey += photo->signature.grey[i];
    return (Traits){{
        [SHARPNESS] = photo->quality.sharpness,
        [SHADOWS] = photo->quality.shadows,
        [HIGHLIGHTS] = photo->quality.highlights,
        [BLOWN] = sqrt(photo->quality.blown),
        [BRIGHTNESS] = grey,
        [CROWDING] = log1p(fruit),
        [FRUIT_SIZE] = sqrt(fruit_area / MAX(fruit, 1) / MAX(photo->width * photo->height, 1)),
    }};
}

static Traits candidate_traits(const Candidate *candidate, double threshold)
{
    int fruit = 0;
    double area = 0;
    for (int i = 0; i < candidate->found.count; i++)
        if (candidate->found.items[i].score >= threshold) {
            fruit++;
            area += box_area(candidate->found.items[i].box);
        }
    return traits_of(candidate->photo, fruit, area);
}

static Traits labelled_traits(const Photo *photo)
{
    double area = 0;
    for (int i = 0; i < photo->fruit_count; i++)
        area += box_area(photo->fruit[i].box);
    return traits_of(photo, photo->fruit_count, area);
}

static Traits trait_weights(const Traits *traits, int count)
{
    Traits weights;
    for (int t = 0; t < TRAITS; t++) {
        double mean = 0, variance = 0;
        for (int i = 0; i < count; i++)
            mean += traits[i].values[t] / count;
        for (int i = 0; i < count; i++)
            variance += (traits[i].values[t] - mean) * (traits[i].values[t] - mean) / count;
        weights.values[t] = variance > 1e-12 ? 1 / (variance * TRAITS) : 0;
    }
    return weights;
}

static void cover(const Picker *picker, const Photo *photo, Traits traits)
{
    const ptrdiff_t index = photo - picker->picking->dataset->photos;
    picker->near[picker->picking->near[index]] = true;
    picker->group[picker->picking->group[index]] = true;
    for (int i = 0; i < picker->count; i++) {
        double distance = 0;
        for (int t = 0; t < TRAITS; t++) {
            const double gap = picker->traits[i].values[t] - traits.values[t];
            distance += picker->weights.values[t] * gap * gap;
        }
        picker->nearest[i] = MIN(picker->nearest[i], distance);
    }
}

// Negative if the candidate must not be picked. The whole part is its step of likelihood.
static double merit(const Picker *picker, int i)
{
    const Picking *picking = picker->picking;
    const Candidate *candidate = &picker->candidates[i];
    const ptrdiff_t index = candidate->photo - picking->dataset->photos;
    if (picker->near[picking->near[index]] || candidate->likelihood == 0)
        return -1;
    const double step = ceil(LIKELIHOOD_STEPS * candidate->likelihood);
    if (picking->at_random) {
        Random random = random_stream(picking->seed, candidate->photo->hash);
        return step + random_uniform(&random, 0, 1);
    }
    const double worth = (LEAST_DOUBT + candidate->doubt) * sqrt(picker->nearest[i]) *
                         (picker->group[picking->group[index]] ? GROUP_MATE_WORTH : 1);
    return step + worth / (1 + worth);
}

// -1 if none is left.
static int best_candidate(const Picker *picker)
{
    int best = -1;
    double most = -1;
    for (int i = 0; i < picker->count; i++) {
        const double value = merit(picker, i);
        if (value > most) {
            most = value;
            best = i;
        }
    }
    return best;
}

GPtrArray *next_pick(const Picking *picking, Candidate *candidates, int count, int wanted)
{
    const Dataset *dataset = picking->dataset;
    g_autofree Traits *traits = g_new0(Traits, count + 1);
    g_autofree double *nearest = g_new(double, count + 1);
    g_autofree bool *near = g_new0(bool, dataset->photo_count + 1);
    g_autofree bool *group = g_new0(bool, dataset->photo_count + 1);
    for (int i = 0; i < count; i++) {
        traits[i] = candidate_traits(&candidates[i], picking->threshold);
        nearest[i] = 1;
    }
    const Traits weights = trait_weights(traits, count);
    const Picker picker = {picking, candidates, count, traits, nearest, weights, near, group};
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (photo->state == STATE_LABELLED || (photo->pick_round && photo->revision))
            cover(&picker, photo, labelled_traits(photo));

    GPtrArray *picks = g_ptr_array_new();
    while ((int)picks->len < wanted) {
        const int best = best_candidate(&picker);
        if (best < 0)
            break;
        g_ptr_array_add(picks, &candidates[best]);
        cover(&picker, candidates[best].photo, traits[best]);
    }
    return picks;
}
