// A greedy deal, largest groups first, and then random exchanges between parts that are kept when
// they help. Where groups are few an exchange rarely fits, so the search starts afresh many times.
#include "split/assign.h"

#include "base/random.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>

enum { TRIALS_PER_GROUP = 60, MIN_TRIALS = 150000, MAX_TRIALS = 600000, MAX_STARTS = 200 };

typedef struct {
    int size, part, best_part;
    uint64_t luck;                // orders groups of one size
    int first_item;               // Search.next_item leads to the rest
    int first_trait, trait_count; // in Search.traits, each id once
} Group;

typedef struct {
    int part_count, trait_count, group_count;
    Group *groups; // those that are free to move, largest first
    Trait *traits;
    int *next_item;   // by item: another of its group, or -1
    double *fraction; // by part
    int *wanted, *size;
    double *trait_weight;
    double *excess; // [part][trait]: what the part has, less its fraction
    Random random;
} Search;

void apportion(int total, const double *weights, int part_count, int *sizes)
{
    double sum = 0;
    for (int p = 0; p < part_count; p++)
        sum += weights[p];
    int left = total;
    for (int p = 0; p < part_count; p++)
        left -= sizes[p] = (int)(total * weights[p] / sum);
    for (; left > 0; left--) {
        int neediest = 0;
        for (int p = 1; p < part_count; p++)
            if (total * weights[p] / sum - sizes[p] >
                total * weights[neediest] / sum - sizes[neediest] + 1e-9)
                neediest = p;
        sizes[neediest]++;
    }
}

// An empty part outweighs any miss in size.
static double size_cost(const Search *search, int part, int size)
{
    const double miss = size - search->wanted[part];
    return miss * miss + (size == 0 && search->fraction[part] > 0 ? 1e13 : 0);
}

// How much the chi-squared distance from an even spread grows when the part gains (`sign` 1) or
// loses (-1) the group.
static double imbalance_change(const Search *search, const Group *group, int part, int sign)
{
    const double *excess = search->excess + (size_t)part * search->trait_count;
    double change = 0;
    for (int i = 0; i < group->trait_count; i++) {
        const Trait trait = search->traits[group->first_trait + i];
        change += search->trait_weight[trait.id] * trait.amount *
                  (trait.amount + 2 * sign * excess[trait.id]);
    }
    return change / search->fraction[part];
}

static double shift(Search *search, const Group *group, int part, int sign)
{
    const double change = imbalance_change(search, group, part, sign);
    double *excess = search->excess + (size_t)part * search->trait_count;
    for (int i = 0; i < group->trait_count; i++) {
        const Trait trait = search->traits[group->first_trait + i];
        excess[trait.id] += sign * trait.amount;
    }
    search->size[part] += sign * group->size;
    return change;
}

// Returns the change in imbalance.
static double move(Search *search, Group *group, int to)
{
    double change = group->part == NO_PART ? 0 : shift(search, group, group->part, -1);
    change += to == NO_PART ? 0 : shift(search, group, to, 1);
    group->part = to;
    return change;
}

static int random_part(Search *search)
{
    for (;;) {
        const int part = random_below(&search->random, search->part_count);
        if (search->fraction[part] > 0)
            return part;
    }
}

// Of the parts that the group overfills least, the one that most lacks its traits.
static int neediest_part(const Search *search, const Group *group)
{
    int best = NO_PART, least_spill = G_MAXINT;
    double least_change = INFINITY;
    for (int p = 0; p < search->part_count; p++) {
        if (search->fraction[p] == 0)
            continue;
        const int spill = MAX(0, search->size[p] + group->size - search->wanted[p]);
        const double change = imbalance_change(search, group, p, 1);
        if (spill < least_spill || (spill == least_spill && change < least_change)) {
            best = p;
            least_spill = spill;
            least_change = change;
        }
    }
    return best;
}

// Sends one group to another part, in return for up to two. Returns the change in imbalance.
static double try_exchange(Search *search)
{
    Group *given = &search->groups[random_below(&search->random, search->group_count)];
    Group *taken[2] = {given, given};
    const int taken_count = random_below(&search->random, 3);
    int gain = -given->size;
    for (int i = 0; i < taken_count; i++) {
        taken[i] = &search->groups[random_below(&search->random, search->group_count)];
        gain += taken[i]->size;
    }
    const int home = given->part, away = taken_count ? taken[0]->part : random_part(search);
    if (home == away || (taken_count == 2 && (taken[1] == taken[0] || taken[1]->part != away)))
        return 0;
    const int *size = search->size;
    const double size_change =
        size_cost(search, home, size[home] + gain) + size_cost(search, away, size[away] - gain) -
        size_cost(search, home, size[home]) - size_cost(search, away, size[away]);
    if (size_change > 0)
        return 0;
    double change = move(search, given, away);
    for (int i = 0; i < taken_count; i++)
        change += move(search, taken[i], home);
    if (size_change < 0 || change < 1e-12)
        return change;
    move(search, given, home);
    for (int i = 0; i < taken_count; i++)
        move(search, taken[i], away);
    return 0;
}

static void find_best_parts(Search *search)
{
    const int groups = search->group_count;
    const int trials = (int)MIN((int64_t)TRIALS_PER_GROUP * groups, MAX_TRIALS);
    double best_size_cost = INFINITY, best_imbalance = INFINITY;
    for (int start = 0; start < CLAMP(MIN_TRIALS / trials, 1, MAX_STARTS); start++) {
        double imbalance = 0, cost = 0;
        for (Group *group = search->groups; group < search->groups + groups; group++)
            move(search, group, NO_PART);
        for (Group *group = search->groups; group < search->groups + groups; group++)
            imbalance +=
                move(search, group, start ? random_part(search) : neediest_part(search, group));
        for (int trial = 0; trial < trials; trial++)
            imbalance += try_exchange(search);
        for (int p = 0; p < search->part_count; p++)
            cost += size_cost(search, p, search->size[p]);
        if (cost < best_size_cost ||
            (cost == best_size_cost && imbalance < best_imbalance - 1e-9)) {
            best_size_cost = cost;
            best_imbalance = imbalance;
            for (int g = 0; g < groups; g++)
                search->groups[g].best_part = search->groups[g].part;
        }
    }
}

// Counts the items that have a part already, and sets what each part still lacks of each trait.
static void measure_items(Search *search, const SplitItem *items, int count)
{
    g_autofree double *total = g_new0(double, search->trait_count);
    for (const SplitItem *item = items; item < items + count; item++) {
        for (const Trait *trait = item->traits; trait < item->traits + item->trait_count; trait++) {
            total[trait->id] += trait->amount;
            search->trait_weight[trait->id] += trait->amount * trait->amount;
            if (item->part != NO_PART)
                search->excess[(size_t)item->part * search->trait_count + trait->id] +=
                    trait->amount;
        }
        if (item->part != NO_PART)
            search->size[item->part]++;
    }
    for (int t = 0; t < search->trait_count; t++) {
        // Each trait counts by how much chance alone would make it vary.
        search->trait_weight[t] = total[t] > 0 ? 1 / search->trait_weight[t] : 0;
        for (int p = 0; p < search->part_count; p++)
            search->excess[(size_t)p * search->trait_count + t] -= search->fraction[p] * total[t];
    }
}

static int largest_first(const void *a, const void *b)
{
    const Group *p = a, *q = b;
    return p->size != q->size ? q->size - p->size : (p->luck > q->luck) - (p->luck < q->luck);
}

static int by_id(const void *a, const void *b)
{
    return ((const Trait *)a)->id - ((const Trait *)b)->id;
}

// Adds up the traits of the group's items at `traits`, and returns how many kinds there are.
static int sum_traits(const Search *search, const Group *group, const SplitItem *items,
                      Trait *traits)
{
    int count = 0, kinds = 0;
    for (int i = group->first_item; i >= 0; i = search->next_item[i])
        for (int t = 0; t < items[i].trait_count; t++)
            traits[count++] = items[i].traits[t];
    qsort(traits, count, sizeof *traits, by_id);
    for (int t = 0; t < count; t++) {
        if (kinds && traits[kinds - 1].id == traits[t].id)
            traits[kinds - 1].amount += traits[t].amount;
        else
            traits[kinds++] = traits[t];
    }
    return kinds;
}

// On entry there is a zeroed group for every number; those with no free item are dropped.
static void gather_groups(Search *search, const SplitItem *items, int count)
{
    for (int i = 0; i < count; i++) {
        Group *group = &search->groups[items[i].group];
        if (items[i].part != NO_PART)
            continue;
        search->next_item[i] = group->size++ ? group->first_item : -1;
        group->first_item = i;
    }
    int kept = 0, traits = 0;
    for (int g = 0; g < search->group_count; g++) {
        Group group = search->groups[g];
        if (group.size == 0)
            continue;
        group.part = NO_PART;
        group.luck = random_next(&search->random);
        group.first_trait = traits;
        traits += group.trait_count = sum_traits(search, &group, items, search->traits + traits);
        search->groups[kept++] = group;
    }
    search->group_count = kept;
    qsort(search->groups, kept, sizeof(Group), largest_first);
}

void assign_parts(SplitItem *items, int count, const double *weights, int part_count, uint64_t seed)
{
    int group_count = 1, trait_count = 1;
    size_t traits_in_all = 1;
    for (const SplitItem *item = items; item < items + count; item++) {
        group_count = MAX(group_count, item->group + 1);
        traits_in_all += item->trait_count;
        for (int t = 0; t < item->trait_count; t++)
            trait_count = MAX(trait_count, item->traits[t].id + 1);
    }
    g_autofree Group *groups = g_new0(Group, group_count);
    g_autofree Trait *traits = g_new(Trait, traits_in_all);
    g_autofree int *next_item = g_new(int, count);
    g_autofree int *wanted = g_new0(int, part_count);
    g_autofree int *size = g_new0(int, part_count);
    g_autofree double *fraction = g_new(double, part_count);
    g_autofree double *trait_weight = g_new0(double, trait_count);
    g_autofree double *excess = g_new0(double, (size_t)part_count *trait_count);
    Search search = {.part_count = part_count,
                     .trait_count = trait_count,
                     .group_count = group_count,
                     .groups = groups,
                     .traits = traits,
                     .next_item = next_item,
                     .fraction = fraction,
                     .wanted = wanted,
                     .size = size,
                     .trait_weight = trait_weight,
                     .excess = excess,
                     .random = random_stream(seed, 0)};
    double sum = 0;
    for (int p = 0; p < part_count; p++)
        sum += weights[p];
    for (int p = 0; p < part_count; p++)
        fraction[p] = weights[p] / sum;
    apportion(count, weights, part_count, wanted);
    measure_items(&search, items, count);
    gather_groups(&search, items, count);
    if (search.group_count == 0)
        return;
    find_best_parts(&search);
    for (const Group *group = groups; group < groups + search.group_count; group++)
        for (int i = group->first_item; i >= 0; i = next_item[i])
            items[i].part = group->best_part;
}
