// Opens the dataset with the photos that cit-prelabel was pointed at in it.
#include "dataset/open.h"
#include "annotate/prelabel/steps.h"
#include "base/files.h"
#include "base/paths.h"
#include "dataset/photo_paths.h"
#include "ingest/ingest.h"
#include "ingest/scan.h"

// The stored paths of the folders that the dataset knows; none without one. The caller unrefs them.
static GHashTable *known_places(Db *db, Error *error)
{
    g_autoptr(GArray) roots = db ? db_roots(db, error) : NULL;
    if (db && !roots)
        return NULL;
    GHashTable *known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; roots && i < roots->len; i++)
        g_hash_table_add(known, g_strdup(g_array_index(roots, Root, i).path));
    return known;
}

// Those of `paths` that may bring new photos. The caller unrefs the array.
static GPtrArray *unknown_paths(Db *db, const GPtrArray *paths, Error *error)
{
    g_autoptr(GHashTable) known = known_places(db, error);
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    for (guint i = 0; known && i < paths->len; i++) {
        char *path = paths->pdata[i];
        if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
            error_set(error, ERROR_FAILURE,
                      "%s: no such file or folder; name a photo, or a folder of them", path);
            return NULL;
        }
        g_autofree char *stored = db ? db_stored_path(db, path) : NULL;
        if (path_may_hold_photos(path) && !path_is_in_picks(path) &&
            !(stored && path_place(known, stored)))
            g_ptr_array_add(unknown, path);
    }
    return known ? g_steal_pointer(&unknown) : NULL;
}

// The folder to write in becomes known too, so that labels which are there already count.
static bool ingest_unknown_paths(const PrelabelRequest *request, Progress *progress, Error *error)
{
    g_autoptr(Db) db = NULL;
    if (g_file_test(request->db_path, G_FILE_TEST_EXISTS) &&
        !(db = db_open(request->db_path, DB_EXISTING, error)))
        return false;
    g_autoptr(GPtrArray) unknown = unknown_paths(db, request->paths, error);
    if (!unknown)
        return false;
    if (!db && unknown->len == 0) // so that a video is refused as one, not for want of a dataset
        g_ptr_array_extend(unknown, request->paths, NULL, NULL);
    g_ptr_array_add(unknown, NULL);
    const char *const *photos = (const char *const *)unknown->pdata;
    if (*photos && !ingest_check_for_photos(photos, error))
        return false;
    if (!*photos && !(db && request->out))
        return true;
    if (request->out && !folder_make(request->out, error))
        return false;
    if (!db)
        db = db_open(request->db_path, DB_CREATE, error);
    if (!db)
        return false;
    const IngestRequest more = {photos, .labels = (const char *const[]){request->out, NULL}};
    IngestChanges changes;
    if (!ingest(db, &more, &changes, progress, error))
        return false;
    g_autofree char *what = ingest_describe(&changes);
    if (what)
        progress_note(progress, "Ingested first: %s.", what);
    return true;
}

// Pictures of other formats never enter the dataset, so no later step would name them.
static bool name_unread_files(const GPtrArray *paths, Prelabelling *job, Progress *progress,
                              Error *error)
{
    ScanRest rest = {0};
    g_autoptr(GPtrArray) photos = scan_photos_and_rest((const char *const *)paths->pdata,
                                                       (int)paths->len, &rest, progress, error);
    job->set_aside += rest.set_aside;
    return photos != NULL;
}

GPtrArray *prelabel_open(const PrelabelRequest *request, bool ingests_paths, Prelabelling *job,
                         Progress *progress, Error *error)
{
    if (ingests_paths && !ingest_unknown_paths(request, progress, error))
        return NULL;
    if (ingests_paths && !name_unread_files(request->paths, job, progress, error))
        return NULL;
    job->db = dataset_open(request->db_path, progress, error);
    job->dataset = job->db ? dataset_load(job->db, LOAD_LABELS, progress, error) : NULL;
    return job->dataset ? photos_at(job->db, job->dataset, request->paths, error) : NULL;
}
