#include "occlusion/agreement.h"

#include "occlusion/subset.h"

enum { ESTIMATED, GIVEN };

typedef struct {
    double values[2]; // fractions, and then their ranks
} Pair;

static int by_value(const void *a, const void *b, void *side)
{
    const double first = ((const Pair *)a)->values[*(int *)side];
    const double second = ((const Pair *)b)->values[*(int *)side];
    return (first > second) - (first < second);
}

// Replaces one side's values by their ranks about the middle one. Ties share theirs.
static void rank(GArray *pairs, int side)
{
    g_array_sort_with_data(pairs, by_value, &side);
    Pair *sorted = (Pair *)pairs->data;
    for (guint first = 0, end = 0; first < pairs->len; first = end) {
        while (end < pairs->len && sorted[end].values[side] == sorted[first].values[side])
            end++;
        for (guint i = first; i < end; i++)
            sorted[i].values[side] = ((double)first + end - pairs->len) / 2;
    }
}

static double rank_correlation(GArray *pairs)
{
    rank(pairs, ESTIMATED);
    rank(pairs, GIVEN);
    double product = 0, estimated = 0, given = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const double *ranks = g_array_index(pairs, Pair, i).values;
        product += ranks[ESTIMATED] * ranks[GIVEN];
        estimated += ranks[ESTIMATED] * ranks[ESTIMATED];
        given += ranks[GIVEN] * ranks[GIVEN];
    }
    return estimated > 0 && given > 0 ? product / sqrt(estimated * given) : NAN;
}

static FractionAgreement compare_fractions(const GPtrArray *photos, FractionKind kind)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    double errors = 0, misses = 0;
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        for (int n = 0; n < photo->fruit_count && photo->state == STATE_LABELLED; n++) {
            const Pair pair = {{photo->fruit[n].estimated[kind], photo->fruit[n].given[kind]}};
            const double miss = pair.values[ESTIMATED] - pair.values[GIVEN];
            if (isnan(miss))
                continue;
            g_array_append_val(pairs, pair);
            errors += fabs(miss);
            misses += miss;
        }
    }
    const double count = pairs->len ? (double)pairs->len : NAN;
    return (FractionAgreement){(int)pairs->len, errors / count, misses / count,
                               rank_correlation(pairs)};
}

static void compare_flags(Agreement *agreement, const Photo *photo, Settings settings)
{
    for (const Fruit *fruit = photo->fruit; fruit < photo->fruit + photo->fruit_count; fruit++) {
        const Flag flag = fruit_flag(fruit, FRACTION_OCCLUSION);
        const double estimate = fruit->estimated[FRACTION_OCCLUSION];
        agreement->ignored_flags += flag != fruit->flags[FRACTION_OCCLUSION];
        if (flag == FLAG_UNSET || isnan(estimate))
            continue;
        agreement->flags.compared++;
        agreement->flags.agreed += (estimate >= settings.hidden_from) == (flag == FLAG_YES);
    }
}

Agreement agreement_measure(const GPtrArray *photos, Settings settings)
{
    Agreement agreement = {0};
    for (FractionKind kind = 0; kind < FRACTION_KINDS; kind++)
        agreement.fractions[kind] = compare_fractions(photos, kind);
    for (guint i = 0; i < photos->len; i++) {
        const Photo *photo = photos->pdata[i];
        if (photo->state != STATE_LABELLED)
            continue;
        compare_flags(&agreement, photo, settings);
        if (!photo_subset_is_given(photo))
            continue;
        agreement.subsets.compared++;
        agreement.subsets.agreed +=
            photo->subset == subset_of(photo->fruit, photo->fruit_count, settings);
    }
    return agreement;
}
