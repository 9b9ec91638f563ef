// Finds the photos that cit-prelabel was pointed at.
#include "base/files.h"
#include "base/paths.h"
#include "ingest/ingest.h"
#include "ingest/scan.h"
#include "pipeline/prelabel_steps.h"
#include "pipeline/refresh.h"

// A shell's * names all sorts of other files too.
static bool may_hold_photos(const char *path)
{
    return file_kind(path) == FILE_PHOTO || g_file_test(path, G_FILE_TEST_IS_DIR);
}

// The key of `places` that is `path` or the nearest folder above it, or NULL.
static const char *place_of(GHashTable *places, const char *path)
{
    void *key = NULL;
    if (g_hash_table_lookup_extended(places, path, &key, NULL))
        return key;
    g_autofree char *parent = g_path_get_dirname(path);
    const bool at_top = g_str_equal(parent, path) || g_str_equal(path_name(path), "..");
    return at_top ? NULL : place_of(places, parent);
}

// The folder to write in becomes known too, so that labels which are there already count.
static bool ingest_unknown_paths(const PrelabelRequest *request, Progress *progress, Error *error)
{
    DbMode mode = DB_EXISTING;
    for (const char *const *path = request->paths; *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            return fail(error, "%s: no such file or folder", *path);
        if (may_hold_photos(*path))
            mode = DB_CREATE;
    }
    g_autoptr(Db) db = db_open(request->db_path, mode, error);
    g_autoptr(GArray) roots = db ? db_roots(db, error) : NULL;
    if (!roots || (request->out && !folder_make(request->out, error)))
        return false;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < roots->len; i++)
        g_hash_table_add(known, g_array_index(roots, Root, i).path);
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    for (const char *const *path = request->paths; *path; path++) {
        g_autofree char *stored = db_stored_path(db, *path);
        if (may_hold_photos(*path) && !place_of(known, stored))
            g_ptr_array_add(unknown, (char *)*path);
    }
    if (unknown->len == 0 && !request->out)
        return true;
    g_ptr_array_add(unknown, NULL);
    const IngestRequest more = {(const char *const *)unknown->pdata,
                                .labels = (const char *const[]){request->out, NULL}};
    IngestChanges changes;
    if (!ingest(db, &more, &changes, progress, error))
        return false;
    g_autofree char *what = ingest_describe(&changes);
    if (what)
        progress_note(progress, "Ingested first: %s.", what);
    return true;
}

// Adds every one of `places` that holds `path` to `used`.
static bool use_places(GHashTable *places, const char *path, GHashTable *used)
{
    const char *place = path ? place_of(places, path) : NULL;
    if (place && g_hash_table_add(used, (char *)place)) {
        g_autofree char *parent = g_path_get_dirname(place);
        use_places(places, parent, used);
    }
    return place != NULL;
}

static bool is_linked(const Db *db, const char *stored, GHashTable *linked)
{
    g_autofree char *file = stored && g_hash_table_size(linked) ? db_file_path(db, stored) : NULL;
    g_autofree char *real = file ? realpath(file, NULL) : NULL;
    return real && g_hash_table_contains(linked, real);
}

// Those under `paths` or among the real files `linked`. With NULL for that, all of them.
static GPtrArray *photos_under(const Prelabelling *job, const char *const *paths,
                               GHashTable *linked, Error *error)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *path = paths; *path; path++)
        g_hash_table_add(places, db_stored_path(job->db, *path));
    g_autoptr(GPtrArray) photos = g_ptr_array_new();
    for (int i = 0; i < job->dataset->photo_count; i++) {
        Photo *photo = &job->dataset->photos[i];
        const bool by_label = use_places(places, photo->label_path, used);
        if (use_places(places, photo->path, used) || by_label || !linked ||
            is_linked(job->db, photo->path, linked) ||
            is_linked(job->db, photo->label_path, linked))
            g_ptr_array_add(photos, photo);
    }
    for (const char *const *path = paths; *path; path++) {
        g_autofree char *stored = db_stored_path(job->db, *path);
        if (!g_hash_table_contains(used, stored) && (may_hold_photos(*path) || !photos->len)) {
            error_set(error, ERROR_FAILURE,
                      "%s: no photo of the dataset is there; `cit-list` shows their paths", *path);
            return NULL;
        }
    }
    return g_steal_pointer(&photos);
}

// Adds the real files that `path` stands for, if it is a round's folder of links or lies in one.
static bool follow_picks(const char *path, GHashTable *linked)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autoptr(GDir) entries = g_dir_open(whole, 0, NULL);
    g_autofree char *round = entries ? g_strdup(whole) : g_path_get_dirname(whole);
    g_autofree char *above = g_path_get_dirname(round);
    if (!g_str_equal(path_name(above), PICKS_FOLDER) || !g_file_test(path, G_FILE_TEST_EXISTS))
        return false;
    for (const char *name = entries ? g_dir_read_name(entries) : path_name(whole); name;
         name = entries ? g_dir_read_name(entries) : NULL) {
        g_autofree char *link = path_join(round, name);
        char *real = realpath(link, NULL);
        if (real)
            g_hash_table_add(linked, real);
    }
    return true;
}

GPtrArray *prelabel_open(const PrelabelRequest *request, Prelabelling *job, Progress *progress,
                         Error *error)
{
    g_autoptr(GHashTable) linked = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (const char *const *path = request->paths; *path; path++)
        if (!follow_picks(*path, linked))
            g_ptr_array_add(paths, (char *)*path);
    g_ptr_array_add(paths, NULL);
    PrelabelRequest plain = *request;
    plain.paths = (const char *const *)paths->pdata;
    if (!ingest_unknown_paths(&plain, progress, error))
        return NULL;
    job->db = refresh_open(request->db_path, progress, error);
    job->dataset = job->db ? dataset_load(job->db, error) : NULL;
    return job->dataset ? photos_under(job, plain.paths, *request->paths ? linked : NULL, error)
                        : NULL;
}
