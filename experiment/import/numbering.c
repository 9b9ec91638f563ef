#include "experiment/import/numbering.h"

#include "base/paths.h"

#include <string.h>

// A reading wins over the usual one if this many times as many boxes then fit the labels.
enum { CLEAR_LEAD = 2 };

static const CocoEntry *entry_at(const GArray *entries, guint index)
{
    return &g_array_index(entries, CocoEntry, index);
}

// Without folders, and for a number without leading zeros, which Ultralytics drops.
static char *key_of(const char *name, bool has_extension)
{
    g_autofree char *path = g_strdelimit(g_strdup(name), "\\", '/');
    g_autofree char *stem = has_extension ? path_stem(path) : g_strdup(path_name(path));
    const bool number = !stem[strspn(stem, "0123456789")];
    return g_strdup(stem + (number ? strspn(stem, "0") : 0));
}

// From each entry's id, or its name's stem, to the entry; to NULL where several share it.
static GHashTable *index_entries(const GArray *entries, bool by_stem)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < entries->len; i++) {
        const CocoEntry *entry = entry_at(entries, i);
        if (!by_stem && !entry->id)
            continue;
        char *key = by_stem ? key_of(entry->name, true) : g_strdup(entry->id);
        g_hash_table_insert(index, key, g_hash_table_contains(index, key) ? NULL : (void *)entry);
    }
    return index;
}

static const CocoEntry *image_named(GHashTable *stems, const CocoEntry *met)
{
    g_autofree char *whole = key_of(met->id, false);
    g_autofree char *stem = key_of(met->name ? met->name : met->id, true);
    const CocoEntry *entry = met->name ? NULL : g_hash_table_lookup(stems, whole);
    return entry ? entry : g_hash_table_lookup(stems, stem);
}

// A reading gives an index for each id that was met. It is NULL, and `*stranger` is the id, if one
// stands for nothing.
static int *read_images(const Numbered *results, bool by_name, const char **stranger)
{
    const GArray *met = results->met->images, *named = results->names->images;
    g_autoptr(GHashTable) index = index_entries(named, by_name);
    g_autofree int *reading = g_new0(int, met->len);
    for (guint i = 0; i < met->len; i++) {
        const CocoEntry *one = entry_at(met, i);
        const CocoEntry *entry =
            by_name ? image_named(index, one) : g_hash_table_lookup(index, one->id);
        *stranger = one->id;
        if (!entry)
            return NULL;
        reading[i] = (int)(entry - entry_at(named, 0));
    }
    return g_steal_pointer(&reading);
}

// Over the images that the `other` reading takes for something else.
static int boxes_placed(const Numbered *results, const int *reading, const int *other)
{
    Fit fit = {0};
    for (guint i = 0; i < results->met->images->len; i++)
        if (reading[i] != other[i])
            fit_add(&fit, &results->images[reading[i]], results->boxes->pdata[i], NULL);
    return fit.placed;
}

// `*may_be_names` says whether the ids can be read as names, whatever was chosen.
static bool number_images(const Numbered *results, Numbering *numbering, bool *may_be_names,
                          Error *error)
{
    const char *stranger = NULL, *nameless = NULL;
    g_autofree int *by_id = read_images(results, false, &stranger);
    g_autofree int *by_name = read_images(results, true, &nameless);
    if (!by_id && !by_name)
        return fail(error,
                    "%s: has the image_id '%s', which is not in %s; give the annotation file that "
                    "the detector was run on",
                    results->met->path, nameless, results->names->path);
    *may_be_names = by_name != NULL;
    numbering->by_name = !by_id;
    if (by_id && by_name &&
        memcmp(by_id, by_name, results->met->images->len * sizeof *by_id) != 0) {
        const int as_ids = boxes_placed(results, by_id, by_name);
        const int as_names = boxes_placed(results, by_name, by_id);
        const bool has_file_names = entry_at(results->met->images, 0)->name != NULL;
        numbering->by_name = has_file_names || as_names > CLEAR_LEAD * as_ids;
        if (!numbering->by_name && as_names > as_ids)
            return fail(error,
                        "%s: its image ids may be those of %s or the photos' names; if Ultralytics "
                        "wrote it, leave --coco out",
                        results->met->path, results->names->path);
    }
    numbering->images = numbering->by_name ? g_steal_pointer(&by_name) : g_steal_pointer(&by_id);
    return true;
}

typedef struct {
    bool by_place;
    int shift;
    const char *words;
} CategoryRule;

// The usual one first.
static const CategoryRule CATEGORY_RULES[] = {
    {false, 0, NULL},
    {true, 0, "counted from 0"},
    {true, -1, "counted from 1"},
    {false, 1, "one less than the annotation file's"}, // whose category 0 holds all the others
};

static int *read_categories(const Numbered *results, CategoryRule rule, const char **stranger)
{
    const GArray *met = results->met->categories, *named = results->names->categories;
    g_autoptr(GHashTable) index = index_entries(named, false);
    g_autofree int *reading = g_new0(int, met->len);
    for (guint i = 0; i < met->len; i++) {
        const char *id = *stranger = entry_at(met, i)->id;
        gint64 number = 0;
        if (rule.words && !g_ascii_string_to_signed(id, 10, 0, G_MAXINT - 1, &number, NULL))
            return NULL;
        number += rule.shift;
        g_autofree char *shifted = g_strdup_printf("%d", (int)number);
        const CocoEntry *entry = g_hash_table_lookup(index, rule.words ? shifted : id);
        if (rule.by_place)
            entry = number >= 0 && number < named->len ? entry_at(named, (guint)number) : NULL;
        if (!entry)
            return NULL;
        reading[i] = (int)(entry - entry_at(named, 0));
    }
    return g_steal_pointer(&reading);
}

static int boxes_named(const Numbered *results, const int *images, const int *reading)
{
    g_autofree int *classes = g_new(int, results->met->categories->len);
    for (guint i = 0; i < results->met->categories->len; i++)
        classes[i] = results->classes[reading[i]];
    Fit fit = {0};
    for (guint i = 0; i < results->met->images->len; i++)
        fit_add(&fit, &results->images[images[i]], results->boxes->pdata[i], classes);
    return fit.named;
}

static bool number_categories(const Numbered *results, Numbering *numbering, size_t rules,
                              Progress *progress, Error *error)
{
    const size_t bytes = results->met->categories->len * sizeof(int);
    const char *stranger = NULL, *words = NULL;
    for (size_t i = 0; i < rules; i++) {
        const char *lacking = NULL;
        g_autofree int *reading = read_categories(results, CATEGORY_RULES[i], &lacking);
        const int *usual = numbering->categories;
        stranger = stranger ? stranger : lacking;
        if (!reading || (usual && memcmp(reading, usual, bytes) == 0))
            continue;
        if (usual) {
            const int before = boxes_named(results, numbering->images, usual);
            const int now = boxes_named(results, numbering->images, reading);
            if (now <= before)
                continue;
            if (now <= CLEAR_LEAD * before)
                return fail(error,
                            "%s: its category ids may count from 0 or from 1; give the results as "
                            "YOLO's text files, with save_txt and save_conf",
                            results->met->path);
        }
        g_free(numbering->categories);
        numbering->categories = g_steal_pointer(&reading);
        words = CATEGORY_RULES[i].words;
    }
    if (!numbering->categories)
        return fail(error,
                    "%s: has the category_id '%s', which names no class; give the annotation file "
                    "that the detector was run on, or its list of classes as --classes",
                    results->met->path, stranger);
    if (words)
        progress_note(progress, "Read its category ids as %s.", words);
    return true;
}

bool numbering_find(const Numbered *results, Numbering *numbering, Progress *progress, Error *error)
{
    bool may_be_names = false;
    if (!number_images(results, numbering, &may_be_names, error))
        return false;
    if (numbering->by_name)
        progress_note(progress, "Read its image ids as the photos' names, as Ultralytics writes.");
    // A list of classes has no ids.
    const bool may_be_places = may_be_names || !entry_at(results->names->categories, 0)->id;
    return number_categories(results, numbering, may_be_places ? G_N_ELEMENTS(CATEGORY_RULES) : 1,
                             progress, error);
}

void numbering_clear(Numbering *numbering)
{
    g_free(numbering->images);
    g_free(numbering->categories);
}
