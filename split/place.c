#include "split/place.h"

#include "base/words.h"
#include "split/assign.h"

// The part that takes what --counts leaves over.
enum { PART_SPARE = PART_COUNT };

// What a group's placed photos have: one part or fold, none yet, or several.
enum { SEVERAL = -2 };

typedef struct {
    int part, fold; // folds count from 0 here
    int64_t id;
} Home;

typedef struct {
    Split *split;
    const Dataset *dataset;
    const int *group;
    const SplitSettings *settings;
    Home *homes; // by group
    GArray *items, *traits;
    GPtrArray *photos; // by item
} Placer;

static Placement *placement_at(const Placer *placer, const Photo *photo)
{
    return &placer->split->placements[photo - placer->dataset->photos];
}

static int agreed(int so_far, int value)
{
    return so_far == NO_PART || so_far == value ? value : SEVERAL;
}

static void find_homes(const Placer *placer)
{
    for (int i = 0; i < placer->dataset->photo_count; i++)
        placer->homes[i] = (Home){NO_PART, NO_PART, 0};
    for (int i = 0; i < placer->dataset->photo_count; i++) {
        const Placement *placement = &placer->split->placements[i];
        Home *home = &placer->homes[placer->group[i]];
        if (placement->part != PART_NONE)
            home->part = agreed(home->part, placement->part);
        if (placement->fold)
            home->fold = agreed(home->fold, placement->fold - 1);
        if (placement->group)
            home->id = placement->group;
    }
    for (int i = 0; i < placer->dataset->photo_count; i++) {
        const Photo *photo = &placer->dataset->photos[i];
        const Placement *placement = &placer->split->placements[i];
        Home *home = &placer->homes[placer->group[i]];
        if (placement->train_only && photo->state == STATE_LABELLED && home->part == NO_PART)
            home->part = PART_TRAIN;
    }
}

int count_train_only(const Split *split)
{
    int count = 0;
    for (int i = 0; i < split->dataset->photo_count; i++)
        count +=
            split->placements[i].train_only && split->dataset->photos[i].state == STATE_LABELLED;
    return count;
}

// Spreads photos by subset, photos by subset and class, and fruit by class.
static void add_item(const Placer *placer, const Photo *photo, int part, int *fruit_by_class)
{
    const guint first = placer->traits->len;
    const int subset = photo->subset == SUBSET_NONE ? SUBSET_UNKNOWN : photo->subset;
    g_array_append_vals(placer->traits, &(Trait){subset, 1}, 1);
    for (int i = 0; i < photo->fruit_count; i++)
        fruit_by_class[photo->fruit[i].class_index] += !photo->fruit[i].difficult;
    for (int i = 0; i < photo->fruit_count; i++) {
        const int class = photo->fruit[i].class_index;
        const int base = (1 + class) * (SUBSET_COUNT + 1);
        const Trait traits[] = {{base + subset, 1}, {base + SUBSET_COUNT, fruit_by_class[class]}};
        if (fruit_by_class[class])
            g_array_append_vals(placer->traits, traits, 2);
        fruit_by_class[class] = 0;
    }
    const SplitItem item = {.group = placer->group[photo - placer->dataset->photos],
                            .part = part,
                            .trait_count = (int)(placer->traits->len - first)};
    g_array_append_val(placer->items, item);
    g_ptr_array_add(placer->photos, (Photo *)photo);
}

static void clear_items(const Placer *placer)
{
    g_array_set_size(placer->items, 0);
    g_array_set_size(placer->traits, 0);
    g_ptr_array_set_size(placer->photos, 0);
}

// Returns how many parts that should have photos got none.
static int deal(const Placer *placer, const double *weights, int part_count)
{
    SplitItem *items = (SplitItem *)placer->items->data;
    const Trait *next = (const Trait *)placer->traits->data;
    const int count = (int)placer->items->len;
    for (int i = 0; i < count; next += items[i++].trait_count)
        items[i].traits = next;
    assign_parts(items, count, weights, part_count, placer->settings->seed);
    g_autofree bool *filled = g_new0(bool, part_count);
    int empty = 0;
    for (int i = 0; i < count; i++)
        filled[items[i].part] = true;
    for (int part = 0; part < part_count; part++)
        empty += weights[part] > 0 && !filled[part];
    return empty;
}

static bool fail_too_few(const Placer *placer, const char *what, Error *error)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < placer->items->len; i++)
        g_hash_table_add(groups, &g_array_index(placer->items, SplitItem, i).group);
    const guint photos = placer->items->len, group_count = g_hash_table_size(groups);
    if (group_count == photos)
        return fail(error, "%s cannot fill every %s; label more, or ask for fewer %ss",
                    counted(photos, "labelled photo"), what, what);
    return fail(
        error,
        "this grouping would leave a %s empty: the %u photos make only %s, and a "
        "group is never parted. Group more finely with `cit-split --group-by`, or add photos",
        what, photos, counted(group_count, "group"));
}

static bool deal_parts(const Placer *placer, int *scratch, Error *error)
{
    const bool first_time = !placer->split->id && placer->settings->method != SPLIT_FROM_USER;
    for (int i = 0; i < placer->dataset->photo_count; i++) {
        const Photo *photo = &placer->dataset->photos[i];
        Placement *placement = &placer->split->placements[i];
        const Home home = placer->homes[placer->group[i]];
        if (!awaits_part(placer->split, photo)) {
            if (photo->state == STATE_LABELLED && placement->part != PART_NONE)
                add_item(placer, photo, placement->part, scratch);
        } else if (home.part == SEVERAL || home.fold == SEVERAL) {
            placement->left_out = LEFT_BRIDGE;
        } else if (placement->train_only && home.part != PART_TRAIN) {
            placement->left_out = LEFT_PICKED;
        } else {
            add_item(placer, photo, home.part, scratch);
        }
    }
    const double *sizes = placer->settings->sizes;
    double weights[] = {sizes[PART_TRAIN], sizes[PART_VAL], sizes[PART_TEST], 0};
    if (first_time && placer->settings->method == SPLIT_BY_COUNTS) {
        const double asked = sizes[PART_TRAIN] + sizes[PART_VAL] + sizes[PART_TEST];
        if (asked > placer->items->len)
            return fail(error,
                        "--counts asks for %.0f photos, but only %u are labelled; ask for fewer, "
                        "or use --ratio",
                        asked, placer->items->len);
        weights[PART_SPARE] = placer->items->len - asked;
    }
    // Picks may be all that is labelled yet; later photos then fill val and test.
    if (deal(placer, weights, G_N_ELEMENTS(weights)) && first_time &&
        !count_train_only(placer->split))
        return fail_too_few(placer, "part", error);
    for (guint i = 0; i < placer->items->len; i++) {
        Placement *placement = placement_at(placer, placer->photos->pdata[i]);
        const int part = g_array_index(placer->items, SplitItem, i).part;
        if (part == PART_SPARE)
            placement->left_out = LEFT_SPARE;
        else
            placement->part = part;
    }
    return true;
}

static bool deal_folds(const Placer *placer, int *scratch, Error *error)
{
    const int folds = placer->settings->folds;
    clear_items(placer);
    for (int i = 0; i < placer->dataset->photo_count; i++) {
        const Photo *photo = &placer->dataset->photos[i];
        const Placement *placement = &placer->split->placements[i];
        const int home = placer->homes[placer->group[i]].fold;
        if ((placement->part == PART_TRAIN || placement->part == PART_VAL) &&
            (photo->state == STATE_LABELLED || !placement->group))
            add_item(placer, photo, placement->fold ? placement->fold - 1 : MAX(home, NO_PART),
                     scratch);
    }
    g_autofree double *weights = g_new(double, folds);
    for (int fold = 0; fold < folds; fold++)
        weights[fold] = 1;
    if (deal(placer, weights, folds) && !placer->split->id)
        return fail_too_few(placer, "fold", error);
    for (guint i = 0; i < placer->items->len; i++)
        placement_at(placer, placer->photos->pdata[i])->fold =
            g_array_index(placer->items, SplitItem, i).part + 1;
    return true;
}

bool place_photos(Split *split, const Grouping *grouping, Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autofree Home *homes = g_new(Home, dataset->photo_count);
    g_autofree int *scratch = g_new0(int, g_strv_length((char **)dataset->classes) + 1);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(SplitItem));
    g_autoptr(GArray) traits = g_array_new(FALSE, FALSE, sizeof(Trait));
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    const Placer placer = {.split = split,
                           .dataset = dataset,
                           .group = grouping->group,
                           .settings = &split->settings,
                           .homes = homes,
                           .items = items,
                           .traits = traits,
                           .photos = photos};
    find_homes(&placer);
    if (!deal_parts(&placer, scratch, error))
        return false;
    if (split->settings.folds && !deal_folds(&placer, scratch, error))
        return false;
    for (int i = 0; i < dataset->photo_count; i++) {
        Placement *placement = &split->placements[i];
        Home *home = &homes[grouping->group[i]];
        if (placement->part != PART_NONE && !placement->group)
            placement->group = home->id = home->id ? home->id : dataset->photos[i].id;
    }
    return true;
}

static bool is_in_use(const Split *split, const Photo *photo)
{
    return photo->state == STATE_LABELLED && part_of(split, photo) != PART_NONE;
}

GArray *leaks_find(const Split *split, const Grouping *grouping)
{
    const Dataset *dataset = split->dataset;
    g_autofree const Photo **earliest = g_new0(const Photo *, dataset->photo_count);
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i], **source = &earliest[grouping->group[i]];
        if (is_in_use(split, photo) &&
            (!*source || part_of(split, photo) < part_of(split, *source)))
            *source = photo;
    }
    GArray *leaks = g_array_new(FALSE, FALSE, sizeof(Leak));
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i], *source = earliest[grouping->group[i]];
        if (!is_in_use(split, photo))
            continue;
        const Leak leak = {photo, source, part_of(split, photo), part_of(split, source)};
        if (leak.part != leak.source_part)
            g_array_append_val(leaks, leak);
    }
    return leaks;
}
