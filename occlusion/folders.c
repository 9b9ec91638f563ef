#include "occlusion/folders.h"

#include "db/dataset_loading.h"
#include "formats/csv.h"

// By Subset, as csv_key() spells them.
static const char *const folder_names[][6] = {
    {"clear", "noocclusion", "unoccluded", "notoccluded"},
    {"occlusion", "occluded"},
    {"severeocclusion", "severelyoccluded", "heavyocclusion"},
    {"overlap", "overlapped", "overlapping"},
    {"severeoverlap", "severelyoverlapped", "severelyoverlapping", "heavyoverlap"},
};

static Subset subset_named(const char *name)
{
    g_autofree char *key = csv_key(name);
    for (Subset subset = 0; subset < (Subset)G_N_ELEMENTS(folder_names); subset++)
        if (g_strv_contains(folder_names[subset], key))
            return subset;
    return SUBSET_NONE;
}

// The photos of one folder that follow each other in the dataset.
typedef struct {
    int first, end;
    char *folder;
} Stretch;

static void stretch_clear(void *stretch)
{
    g_free(((Stretch *)stretch)->folder);
}

static GArray *stretches_of(const Dataset *dataset)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Stretch));
    g_array_set_clear_func(all, stretch_clear);
    for (int photo = 0; photo < dataset->photo_count; photo++) {
        g_autofree char *folder = g_path_get_dirname(dataset->photos[photo].path);
        if (!all->len || !g_str_equal(g_array_index(all, Stretch, all->len - 1).folder, folder))
            g_array_append_vals(all, &(Stretch){photo, photo, g_steal_pointer(&folder)}, 1);
        g_array_index(all, Stretch, all->len - 1).end++;
    }
    return all;
}

// Adds the subsets that `folder` and those above it name to `beside`, which holds a bit for each by
// parent folder. Returns the deepest that sorts photos, as far as `beside` tells yet.
static Subset climb(const char *folder, GHashTable *beside)
{
    g_autofree char *path = g_strconcat("/", folder, NULL);
    Subset deepest = SUBSET_NONE;
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        const Subset subset = subset_named(slash + 1);
        if (subset == SUBSET_NONE)
            continue;
        unsigned *named = g_hash_table_lookup(beside, path);
        if (!named)
            g_hash_table_insert(beside, g_strdup(path), named = g_new0(unsigned, 1));
        *named |= 1U << subset;
        const bool unmistakable =
            subset == SUBSET_SEVERE_OCCLUSION || subset == SUBSET_SEVERE_OVERLAP;
        if (deepest == SUBSET_NONE && (unmistakable || *named != 1U << subset))
            deepest = subset;
    }
    return deepest;
}

// The whole of climb()'s `beside`. The caller unrefs it.
static GHashTable *subsets_by_parent(const GArray *stretches)
{
    GHashTable *beside = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < stretches->len; i++)
        climb(g_array_index(stretches, Stretch, i).folder, beside);
    return beside;
}

void folders_give_subsets(Dataset *dataset)
{
    Photo *photos = loading_photos(dataset);
    g_autoptr(GArray) stretches = stretches_of(dataset);
    g_autoptr(GHashTable) beside = subsets_by_parent(stretches);
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch *stretch = &g_array_index(stretches, Stretch, i);
        const Subset subset = climb(stretch->folder, beside);
        for (Photo *photo = photos + stretch->first; photo < photos + stretch->end; photo++) {
            photo->sorted_by_folder = subset != SUBSET_NONE && photo->given_subset == SUBSET_NONE;
            if (photo->sorted_by_folder)
                photo->subset = subset;
        }
    }
}

// `folder`, or the nearest above it, whose parent is in `beside`; or NULL. The caller frees it.
static char *among_subsets(const char *folder, GHashTable *beside)
{
    g_autofree char *path = g_strconcat("/", folder, NULL);
    for (char *slash; (slash = strrchr(path, '/'));) {
        const size_t length = strlen(path + 1);
        *slash = '\0';
        if (g_hash_table_contains(beside, path) && slash[1] != '.')
            return g_strndup(folder, length);
    }
    return NULL;
}

GPtrArray *folders_that_sort_nothing(const Dataset *dataset)
{
    const Photo *photos = dataset->photos;
    g_autoptr(GArray) stretches = stretches_of(dataset);
    g_autoptr(GHashTable) beside = subsets_by_parent(stretches);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch *stretch = &g_array_index(stretches, Stretch, i);
        bool by_rule = false;
        for (const Photo *photo = photos + stretch->first; photo < photos + stretch->end; photo++)
            by_rule |= photo->state == STATE_LABELLED && !photo_subset_is_given(photo);
        g_autofree char *folder = by_rule ? among_subsets(stretch->folder, beside) : NULL;
        // The photos are in the order of their paths, so a folder's stretches follow each other.
        if (folder && (!folders->len || !g_str_equal(folder, folders->pdata[folders->len - 1])))
            g_ptr_array_add(folders, g_steal_pointer(&folder));
    }
    return folders;
}

void folders_weigh_flags(Dataset *dataset)
{
    Photo *photos = loading_photos(dataset);
    g_autoptr(GArray) stretches = stretches_of(dataset);
    g_autoptr(GHashTable) in_use = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch *stretch = &g_array_index(stretches, Stretch, i);
        for (const Photo *photo = photos + stretch->first; photo < photos + stretch->end; photo++)
            for (int n = 0; n < photo->fruit_count; n++)
                if (photo->fruit[n].flags[FRACTION_OCCLUSION] == FLAG_YES)
                    g_hash_table_add(in_use, stretch->folder);
    }
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch *stretch = &g_array_index(stretches, Stretch, i);
        const bool counts = g_hash_table_contains(in_use, stretch->folder);
        for (Photo *photo = photos + stretch->first; photo < photos + stretch->end; photo++)
            for (int n = 0; n < photo->fruit_count; n++)
                loading_fruit(photo)[n].flag_edge = counts ? dataset->settings.hidden_from : 0;
    }
}
