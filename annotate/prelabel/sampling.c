#include "annotate/prelabel/sampling.h"

#include "base/random.h"

#include <math.h>

// A likelihood is rough, so it counts only in steps.
enum { LIKELIHOOD_STEPS = 4 };

typedef struct {
    Candidate *candidate;
    double step, place; // a higher step comes first, and within it a lower place, from 0 to 1
} Ranked;

static int by_rank(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    if (a->step != b->step)
        return a->step < b->step ? 1 : -1;
    return (a->place > b->place) - (a->place < b->place);
}

static bool is_taken(const Photo *photo)
{
    return photo->state == STATE_LABELLED || (photo->pick_round && photo->revision);
}

// Systematic sampling: a group's photos get evenly spaced places from a random start. Those that
// are taken already have the first ones.
static void spread_over_groups(const Dataset *dataset, const int *group, GArray *ranked,
                               uint64_t seed)
{
    g_autofree int *sizes = g_new0(int, dataset->photo_count + 1);
    for (int i = 0; i < dataset->photo_count; i++)
        sizes[group[i]] += is_taken(&dataset->photos[i]);
    g_autofree int *placed = g_memdup2(sizes, (dataset->photo_count + 1) * sizeof *sizes);
    Ranked *first = (Ranked *)ranked->data;
    for (guint i = 0; i < ranked->len; i++)
        sizes[group[first[i].candidate->photo - dataset->photos]]++;
    for (guint i = 0; i < ranked->len; i++) {
        const int own = group[first[i].candidate->photo - dataset->photos];
        Random start = random_stream(~seed, (uint64_t)own);
        first[i].place = (placed[own]++ + random_uniform(&start, 0, 1)) / sizes[own];
    }
    g_array_sort(ranked, by_rank);
}

GPtrArray *candidates_sample(const Dataset *dataset, const int *near, const int *group,
                             Candidate *candidates, int count, int wanted, uint64_t seed)
{
    g_autofree bool *taken = g_new0(bool, dataset->photo_count + 1);
    for (int i = 0; i < dataset->photo_count; i++)
        taken[near[i]] |= is_taken(&dataset->photos[i]);
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (Candidate *each = candidates; each < candidates + count; each++) {
        Random random = random_stream(seed, each->photo->hash);
        const Ranked one = {each, ceil(LIKELIHOOD_STEPS * each->likelihood),
                            random_uniform(&random, 0, 1)};
        if (one.step > 0)
            g_array_append_val(ranked, one);
    }
    g_array_sort(ranked, by_rank);
    spread_over_groups(dataset, group, ranked, seed);

    GPtrArray *picks = g_ptr_array_new();
    for (guint i = 0; i < ranked->len && (int)picks->len < wanted; i++) {
        Candidate *candidate = g_array_index(ranked, Ranked, i).candidate;
        bool *view_is_taken = &taken[near[candidate->photo - dataset->photos]];
        if (!*view_is_taken)
            g_ptr_array_add(picks, candidate);
        *view_is_taken = true;
    }
    return picks;
}
