#include "reports/interval.h"

#include "base/order.h"
#include "base/random.h"

#include <string.h>

#define NORMAL_QUANTILE 1.959964 // of 97.5%

// The groups of a population, numbered from 0.
typedef struct {
    int *of_photo;
    int count;
    int with_fruit;
    uint64_t seed;
} Groups;

static int by_id(const void *a, const void *b, void *ids)
{
    const int64_t first = ((int64_t *)ids)[*(const int *)a],
                  second = ((int64_t *)ids)[*(const int *)b];
    return (first > second) - (first < second);
}

static Groups groups_new(Population population, const int *fruit)
{
    Groups groups = {g_new(int, population.count), 0, 0, population.seed};
    g_autofree int *order = g_new(int, population.count + 1);
    for (int photo = 0; photo < population.count; photo++)
        order[photo] = photo;
    qsort_r(order, population.count, sizeof *order, by_id, (void *)population.groups);
    int last_with_fruit = -1;
    for (int i = 0; i < population.count; i++) {
        groups.count += i == 0 || population.groups[order[i]] != population.groups[order[i - 1]];
        const int group = groups.of_photo[order[i]] = groups.count - 1;
        if ((!fruit || fruit[order[i]]) && last_with_fruit != group) {
            last_with_fruit = group;
            groups.with_fruit++;
        }
    }
    return groups;
}

static void groups_clear(Groups *groups)
{
    g_free(groups->of_photo);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

int population_groups(Population population, const int *fruit)
{
    g_auto(Groups) groups = groups_new(population, fruit);
    return groups.with_fruit;
}

static void draw_groups(int index, int *times, const void *context)
{
    const Groups *groups = context;
    Random random = random_stream(groups->seed, index);
    memset(times, 0, groups->count * sizeof *times);
    for (int i = 0; i < groups->count; i++)
        times[random_below(&random, groups->count)]++;
}

// Its series in 1/freedom is within 0.5% from 4 degrees up.
double student_quantile(double freedom)
{
    static const double first[] = {12.706, 4.303, 3.182};
    if (freedom < 4)
        return first[(int)fmax(freedom, 1) - 1];
    const double z = NORMAL_QUANTILE;
    return z + (pow(z, 3) + z) / (4 * freedom) +
           (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * pow(freedom, 2)) +
           (3 * pow(z, 7) + 19 * pow(z, 5) + 17 * pow(z, 3) - 15 * z) / (384 * pow(freedom, 3));
}

// The expanded percentile interval: with few groups the plain one is too narrow, so the tails are
// cut where Student's t would cut them.
static Interval percentiles(const double resampled[RESAMPLE_COUNT], int groups)
{
    double values[RESAMPLE_COUNT];
    int count = 0;
    for (int i = 0; i < RESAMPLE_COUNT; i++)
        if (!isnan(resampled[i]))
            values[count++] = resampled[i];
    qsort(values, count, sizeof *values, doubles_ascending);
    const double reach = sqrt(groups / (groups - 1.0)) * student_quantile(groups - 1);
    const int tail = (int)(count * erfc(reach / M_SQRT2) / 2);
    return (Interval){values[tail], values[count - 1 - tail]};
}

Resampled *resample_maps(Population population, const Matches *matches, Slice slice)
{
    g_autofree int *fruit = matches_fruit_by_photo(matches, slice);
    g_auto(Groups) groups = groups_new(population, fruit);
    if (groups.with_fruit < FEWEST_GROUPS)
        return NULL;
    const Resamples resamples = {RESAMPLE_COUNT, groups.count, groups.of_photo, draw_groups,
                                 &groups};
    Resampled *resampled = g_new(Resampled, 1);
    resampled->groups = groups.with_fruit;
    double *maps[MAP_KINDS];
    for (MapKind kind = 0; kind < MAP_KINDS; kind++)
        maps[kind] = resampled->values[kind];
    score_resamples(matches, slice, &resamples, maps);
    return resampled;
}

Interval resampled_interval(const Resampled *resampled, MapKind kind)
{
    return resampled ? percentiles(resampled->values[kind], resampled->groups)
                     : (Interval){NAN, NAN};
}

// What the interval would be if every fruit were independent.
static Interval wilson_interval(double found, double fruit)
{
    const double z = NORMAL_QUANTILE, centre = (found + z * z / 2) / (fruit + z * z);
    const double reach = z * sqrt(found * (fruit - found) / fruit + z * z / 4) / (fruit + z * z);
    return (Interval){fmax(centre - reach, 0), fmin(centre + reach, 1)};
}

Interval recall_interval(Population population, const int *found, const int *fruit)
{
    g_auto(Groups) groups = groups_new(population, fruit);
    if (groups.with_fruit < FEWEST_GROUPS)
        return (Interval){NAN, NAN};
    g_autofree int *group_found = g_new0(int, groups.count);
    g_autofree int *group_fruit = g_new0(int, groups.count);
    double all_found = 0, all_fruit = 0, recalls[RESAMPLE_COUNT];
    for (int photo = 0; photo < population.count; photo++) {
        group_found[groups.of_photo[photo]] += found[photo];
        group_fruit[groups.of_photo[photo]] += fruit[photo];
        all_found += found[photo];
        all_fruit += fruit[photo];
    }
#pragma omp parallel for
    for (int index = 0; index < RESAMPLE_COUNT; index++) {
        g_autofree int *times = g_new(int, groups.count);
        int64_t drawn_found = 0, drawn_fruit = 0;
        draw_groups(index, times, &groups);
        for (int group = 0; group < groups.count; group++) {
            drawn_found += (int64_t)times[group] * group_found[group];
            drawn_fruit += (int64_t)times[group] * group_fruit[group];
        }
        recalls[index] = drawn_fruit ? (double)drawn_found / (double)drawn_fruit : NAN;
    }
    // Where all or none were found, every resample agrees, which is no proof of certainty.
    const Interval resampled = percentiles(recalls, groups.with_fruit);
    const Interval least = wilson_interval(all_found, all_fruit);
    return (Interval){fmin(resampled.low, least.low), fmax(resampled.high, least.high)};
}
