#include "dataset/photo_paths.h"

#include "base/paths.h"
#include "ingest/pairing.h"
#include "ingest/scan.h"

#include <stdlib.h>

bool path_may_hold_photos(const char *path)
{
    return file_kind(path) == FILE_PHOTO || g_file_test(path, G_FILE_TEST_IS_DIR);
}

bool path_is_in_picks(const char *path)
{
    const char *way_up = g_file_test(path, G_FILE_TEST_IS_DIR) ? ".." : "../..";
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *above = g_canonicalize_filename(way_up, whole);
    return g_str_equal(path_name(above), PICKS_FOLDER) && g_file_test(path, G_FILE_TEST_EXISTS);
}

// Whether any of `places` holds `path`. All that do are added to `used`.
static bool use_places(GHashTable *places, const char *path, GHashTable *used)
{
    const char *place = path ? path_place(places, path) : NULL;
    if (place && g_hash_table_add(used, g_strdup(place))) {
        g_autofree char *parent = g_path_get_dirname(place);
        use_places(places, parent, used);
    }
    return place != NULL;
}

// Adds the real file behind a link, or those behind a folder's links.
static void follow_links(const char *path, GHashTable *linked)
{
    char *real = realpath(path, NULL);
    if (real)
        g_hash_table_add(linked, real);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *link = path_join(path, name);
        if (!g_file_test(link, G_FILE_TEST_IS_DIR))
            follow_links(link, linked);
    }
}

static bool is_linked(const Db *db, const char *stored, GHashTable *linked)
{
    g_autofree char *file = stored && g_hash_table_size(linked) ? db_file_path(db, stored) : NULL;
    g_autofree char *real = file ? realpath(file, NULL) : NULL;
    return real && g_hash_table_contains(linked, real);
}

static gboolean is_used(void *place, void *value, void *used)
{
    (void)value;
    return g_hash_table_contains(used, place);
}

// `places` leads from each stored path to the path as typed, and keeps those that hold no photo.
static GPtrArray *take_photos(const Db *db, const Dataset *dataset, GHashTable *places,
                              GHashTable *linked)
{
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *named = g_new(bool, dataset->photo_count + 1);
    for (int i = 0; i < dataset->photo_count; i++)
        named[i] = use_places(places, dataset->photos[i].path, used);
    // A folder with photos stands for those alone, whatever other photos' labels lie in it.
    g_hash_table_foreach_remove(places, is_used, used);
    GPtrArray *photos = g_ptr_array_new();
    for (int i = 0; i < dataset->photo_count; i++) {
        const Photo *photo = &dataset->photos[i];
        const bool has_own_file =
            photo->label_path && is_named_after(photo->label_path, photo->path);
        const char *labels = has_own_file ? photo->label_path : NULL;
        if (use_places(places, labels, used) || named[i] || is_linked(db, photo->path, linked) ||
            is_linked(db, labels, linked))
            g_ptr_array_add(photos, (Photo *)photo);
    }
    g_hash_table_foreach_remove(places, is_used, used);
    return photos;
}

GPtrArray *photos_at(const Db *db, const Dataset *dataset, const GPtrArray *paths, Error *error)
{
    if (paths->len == 0) {
        GPtrArray *all = g_ptr_array_sized_new(dataset->photo_count);
        for (int i = 0; i < dataset->photo_count; i++)
            g_ptr_array_add(all, (Photo *)&dataset->photos[i]);
        return all;
    }
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) linked = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (guint i = 0; i < paths->len; i++) {
        if (path_is_in_picks(paths->pdata[i]))
            follow_links(paths->pdata[i], linked);
        else
            g_hash_table_insert(places, db_stored_path(db, paths->pdata[i]), paths->pdata[i]);
    }
    g_autoptr(GPtrArray) photos = take_photos(db, dataset, places, linked);
    GHashTableIter each;
    g_hash_table_iter_init(&each, places);
    for (void *path; g_hash_table_iter_next(&each, NULL, &path);) {
        if (photos->len && g_file_test(path, G_FILE_TEST_EXISTS) && !path_may_hold_photos(path))
            continue;
        error_set(error, ERROR_FAILURE,
                  "%s: no photo of the dataset is there; `cit-list` shows their paths, and "
                  "`cit-ingest` adds more",
                  (const char *)path);
        return NULL;
    }
    return g_steal_pointer(&photos);
}
