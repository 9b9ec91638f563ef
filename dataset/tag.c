#include "dataset/tag.h"

#include "dataset/load.h"
#include "dataset/photo_paths.h"
#include "occlusion/picture_files.h"

// The caller unrefs the array.
static GPtrArray *named_photos(const Dataset *dataset, const PhotoChoice *choice, Error *error)
{
    if (!choice->name)
        return photos_at(dataset->db, dataset, choice->paths, error);
    const Photo *photo = tag_find_photo(dataset->db, dataset, choice->name, error);
    if (!photo)
        return NULL;
    GPtrArray *one = g_ptr_array_new();
    g_ptr_array_add(one, (Photo *)photo);
    return one;
}

// A slip in a name is better known before the estimates than after them.
static bool check_names(Db *db, const PhotoChoice *choice, Error *error)
{
    if (!choice->name && !choice->paths->len)
        return true;
    g_autoptr(Dataset) dataset = dataset_load(db, LOAD_PHOTOS, NULL, error);
    g_autoptr(GPtrArray) named = dataset ? named_photos(dataset, choice, error) : NULL;
    return named != NULL;
}

// The named photos that pass the filter. The caller unrefs them.
static GPtrArray *choose_photos(const Split *split, const PhotoChoice *choice, Error *error)
{
    const Dataset *dataset = split->dataset;
    g_autoptr(GPtrArray) named = named_photos(dataset, choice, error);
    g_autoptr(GPtrArray) passed = named ? photo_filter_apply(&choice->filter, split, error) : NULL;
    if (!passed)
        return NULL;
    g_autofree bool *passes = g_new0(bool, dataset->photo_count + 1);
    for (guint i = 0; i < passed->len; i++)
        passes[(const Photo *)passed->pdata[i] - dataset->photos] = true;
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < named->len; i++)
        if (passes[(const Photo *)named->pdata[i] - dataset->photos])
            g_ptr_array_add(chosen, named->pdata[i]);
    return chosen;
}

static bool load(Db *db, TagOutcome *outcome, Progress *progress, Error *error)
{
    outcome->dataset = dataset_load(db, LOAD_ESTIMATES, progress, error);
    outcome->split = outcome->dataset ? split_load(outcome->dataset, 0, error) : NULL;
    return outcome->split != NULL;
}

// The same photos, with the values that they have now.
static bool load_again(Db *db, TagOutcome *outcome, Error *error)
{
    G_GNUC_UNUSED g_autoptr(Dataset) before = g_steal_pointer(&outcome->dataset);
    g_clear_pointer(&outcome->split, split_free);
    if (!load(db, outcome, NULL, error))
        return false;
    void **photos = outcome->photos->pdata;
    for (guint i = 0; i < outcome->photos->len; i++)
        photos[i] = (Photo *)dataset_photo(outcome->dataset, ((const Photo *)photos[i])->id);
    return true;
}

bool tag_run(Db *db, const TagRequest *request, const PhotoChoice *choice, TagOutcome *outcome,
             Progress *progress, Error *error)
{
    if (!check_names(db, choice, error) || !load(db, outcome, progress, error))
        return false;
    outcome->photos = choose_photos(outcome->split, choice, error);
    if (!outcome->photos)
        return false;
    if (!tag_request_gives_values(request) && !tag_request_sets_thresholds(request))
        return true;
    if (!tag_apply(db, outcome->dataset, request, outcome->photos, &outcome->changes, progress,
                   error))
        return false;
    return load_again(db, outcome, error);
}

void tag_outcome_clear(TagOutcome *outcome)
{
    g_clear_pointer(&outcome->photos, g_ptr_array_unref);
    g_clear_pointer(&outcome->split, split_free);
    g_clear_pointer(&outcome->dataset, dataset_free);
}
