#include "db/filter.h"

#include "formats/class_name.h"

#include <string.h>

void photo_filter_clear(PhotoFilter *filter)
{
    g_clear_pointer(&filter->classes, g_ptr_array_unref);
    g_clear_pointer(&filter->tags, g_ptr_array_unref);
}

static bool allows(unsigned bits, int value)
{
    return bits == 0 || (value >= 0 && bits >> value & 1);
}

static bool fail_unknown(const char *what, const char *name, const char *const *known, Error *error)
{
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    return fail_usage(error, "the dataset has no %s '%s'; it has: %s", what, name,
                      *all ? all : "none");
}

// Marks the wanted classes by their index.
static bool resolve_classes(const GPtrArray *names, const Dataset *dataset, bool *wanted,
                            Error *error)
{
    for (guint i = 0; names && i < names->len; i++) {
        const int index = dataset_class(dataset, names->pdata[i]);
        if (index < 0)
            return fail_unknown("class", names->pdata[i], dataset->classes, error);
        wanted[index] = true;
    }
    return true;
}

static bool has_class(const Photo *photo, const bool *wanted)
{
    for (int i = 0; i < photo->fruit_count; i++)
        if (wanted[photo->fruit[i].class_index])
            return true;
    return false;
}

static bool check_tag_key(const Dataset *dataset, const char *key, Error *error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++) {
        if (photo_tag(photo, key))
            return true;
        for (int i = 0; i < photo->tag_count; i++)
            if (!g_ptr_array_find(keys, photo->tags[i].key, NULL))
                g_ptr_array_add(keys, (char *)photo->tags[i].key);
    }
    g_ptr_array_add(keys, NULL);
    return fail_unknown("tag", key, (const char *const *)keys->pdata, error);
}

// Splits each "KEY=VALUE" into a vector of one or two strings.
static bool resolve_tags(const GPtrArray *texts, const Dataset *dataset, GPtrArray *pairs,
                         Error *error)
{
    for (guint i = 0; texts && i < texts->len; i++) {
        char **pair = g_strsplit(texts->pdata[i], "=", 2);
        g_ptr_array_add(pairs, pair);
        for (char **side = pair; *side; side++) {
            g_autofree char *typed = *side;
            *side = side == pair ? class_name_tidy(typed) : class_name_key(typed);
        }
        if (!check_tag_key(dataset, pair[0] ? pair[0] : "", error))
            return false;
    }
    return true;
}

static bool has_tags(const Photo *photo, const GPtrArray *pairs)
{
    for (guint i = 0; i < pairs->len; i++) {
        const char *key = ((char **)pairs->pdata[i])[0], *given = photo_tag(photo, key);
        g_autofree char *value = given ? class_name_key(given) : NULL;
        bool found = false;
        for (guint j = 0; j < pairs->len && value && !found; j++) {
            char **pair = pairs->pdata[j];
            found =
                g_ascii_strcasecmp(pair[0], key) == 0 && (!pair[1] || g_str_equal(pair[1], value));
        }
        if (!found)
            return false;
    }
    return true;
}

GPtrArray *photo_filter_apply(const PhotoFilter *filter, const Split *split, Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autofree bool *classes = g_new0(bool, g_strv_length((char **)dataset->classes) + 1);
    g_autoptr(GPtrArray) tags = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    if (!resolve_classes(filter->classes, dataset, classes, error) ||
        !resolve_tags(filter->tags, dataset, tags, error))
        return NULL;
    GPtrArray *picked = g_ptr_array_new();
    for (const Photo *photo = dataset->photos; photo < dataset->photos + dataset->photo_count;
         photo++)
        if (allows(filter->states, (int)photo->state) && allows(filter->subsets, photo->subset) &&
            allows(filter->parts, part_of(split, photo)) &&
            (!filter->classes || has_class(photo, classes)) && has_tags(photo, tags))
            g_ptr_array_add(picked, (Photo *)photo);
    return picked;
}
