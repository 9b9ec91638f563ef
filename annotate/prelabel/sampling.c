#include "annotate/prelabel/sampling.h"

#include "base/random.h"

#include <math.h>

// A likelihood is rough, so it counts only in steps.
enum { LIKELIHOOD_STEPS = 4 };

static double priority(const Candidate *candidate, uint64_t seed)
{
    Random random = random_stream(seed, candidate->photo->hash);
    return ceil(LIKELIHOOD_STEPS * candidate->likelihood) + random_uniform(&random, 0, 1);
}

static int by_priority(const void *left, const void *right, void *seed)
{
    const double a = priority(*(const Candidate *const *)left, *(const uint64_t *)seed);
    const double b = priority(*(const Candidate *const *)right, *(const uint64_t *)seed);
    return (a < b) - (a > b);
}

GPtrArray *candidates_sample(const Dataset *dataset, const int *near, Candidate *candidates,
                             int count, int wanted, uint64_t seed)
{
    g_autofree bool *taken = g_new0(bool, dataset->photo_count + 1);
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        taken[near[i]] |= photo->state == STATE_LABELLED || (photo->pick_round && photo->revision);
    }
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    for (int i = 0; i < count; i++)
        if (candidates[i].likelihood > 0)
            g_ptr_array_add(ranked, &candidates[i]);
    g_ptr_array_sort_with_data(ranked, by_priority, &seed);

    GPtrArray *picks = g_ptr_array_new();
    for (guint i = 0; i < ranked->len && (int)picks->len < wanted; i++) {
        Candidate *candidate = ranked->pdata[i];
        bool *view_is_taken = &taken[near[candidate->photo - dataset->photos]];
        if (!*view_is_taken)
            g_ptr_array_add(picks, candidate);
        *view_is_taken = true;
    }
    return picks;
}
