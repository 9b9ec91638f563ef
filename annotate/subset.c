#include "annotate/subset.h"

// What a photo's fruit say about one cause of hiding.
typedef struct {
    int hidden, severe;
    double sum;
} Votes;

static void vote(Votes *votes, double share, Settings settings)
{
    if (isnan(share))
        return;
    votes->hidden += share >= settings.hidden_from;
    votes->severe += share > settings.severe_above;
    votes->sum += share;
}

Subset subset_of(const Fruit *fruit, int count, Settings settings)
{
    Votes occlusion = {0}, overlap = {0};
    int voters = 0, unknown = 0;
    for (int i = 0; i < count; i++) {
        if (fruit[i].difficult)
            continue;
        const double behind_leaves = fruit_share(&fruit[i], SHARE_OCCLUSION);
        const double among_fruit = fruit_share(&fruit[i], SHARE_OVERLAP);
        vote(&occlusion, behind_leaves, settings);
        vote(&overlap, among_fruit, settings);
        voters++;
        unknown += isnan(behind_leaves) || isnan(among_fruit);
    }
    const bool mostly_leaves = occlusion.sum >= overlap.sum;
    const bool severe_occlusion =
        occlusion.hidden && (double)occlusion.severe / occlusion.hidden > settings.severe_fraction;
    if (severe_occlusion && (!overlap.severe || mostly_leaves))
        return SUBSET_SEVERE_OCCLUSION;
    if (overlap.severe)
        return SUBSET_SEVERE_OVERLAP;
    if (2 * unknown > voters)
        return SUBSET_UNKNOWN;
    if (occlusion.hidden && (!overlap.hidden || mostly_leaves))
        return SUBSET_OCCLUSION;
    if (overlap.hidden)
        return SUBSET_OVERLAP;
    return voters ? SUBSET_CLEAR : SUBSET_EMPTY;
}
