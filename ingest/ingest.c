#include "base/paths.h"
#include "db/revisions.h"
#include "formats/class_name.h"
#include "ingest/update.h"

#include <stdlib.h>
#include <string.h>

static void update_clear(Update *update)
{
    for (int i = 0; i < update->found_count; i++) {
        g_free(update->found[i].fault);
        g_free(update->found[i].pairing_fault);
    }
    g_free(update->found);
    g_clear_pointer(&update->roots, g_array_unref);
    g_clear_pointer(&update->renames, g_hash_table_unref);
    g_clear_pointer(&update->records, g_ptr_array_unref);
    g_clear_pointer(&update->pictures, g_hash_table_unref);
    g_hash_table_unref(update->renames_unused);
    g_array_unref(update->sources);
    g_ptr_array_unref(update->lists);
    scan_clear(&update->scan);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Update, update_clear)

static bool forget_roots(Update *update, const char *const *files, Error *error)
{
    for (; files && *files; files++) {
        g_autofree char *path = db_stored_path(update->db, *files);
        const guint before = update->roots->len;
        for (guint i = before; i-- > 0;)
            if (path_is_within(g_array_index(update->roots, Root, i).path, path))
                g_array_remove_index(update->roots, i);
        if (update->roots->len == before)
            return fail(error,
                        "%s: not one of the folders that were ingested; `cit-status` lists them",
                        *files);
    }
    return true;
}

static void add_roots(Update *update, const char *const *files, bool labels_only,
                      const IngestRequest *request)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < update->roots->len; i++)
        if (g_array_index(update->roots, Root, i).labels_only == labels_only)
            g_hash_table_insert(positions, g_array_index(update->roots, Root, i).path,
                                GUINT_TO_POINTER(i + 1));
    for (; files && *files; files++) {
        g_autofree char *path = db_stored_path(update->db, *files);
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, path));
        if (!position) {
            const Root root = {g_steal_pointer(&path), labels_only, FRAME_UNKNOWN, true};
            position = g_array_append_val(update->roots, root)->len;
            g_hash_table_insert(positions, root.path, GUINT_TO_POINTER(position));
        }
        if (request->set_frame && !labels_only)
            g_array_index(update->roots, Root, position - 1).frame = request->frame;
    }
}

// The order that db_roots gives.
static int by_path_and_role(const void *left, const void *right)
{
    const Root *a = left, *b = right;
    const int order = strcmp(a->path, b->path);
    return order ? order : b->labels_only - a->labels_only;
}

static bool load_roots(Update *update, const IngestRequest *request, Error *error)
{
    update->roots = db_roots(update->db, error);
    if (!update->roots || !forget_roots(update, request->forget, error))
        return false;
    add_roots(update, request->photos, false, request);
    add_roots(update, request->labels, true, request);
    for (guint i = 0; i < update->roots->len; i++)
        if (request->set_frame && !(request->photos && *request->photos))
            g_array_index(update->roots, Root, i).frame = request->frame;
    g_array_sort(update->roots, by_path_and_role);
    return true;
}

// The new renames apply at once, so that two can swap names, and also to what earlier ones made.
static bool load_renames(Update *update, const char *const *texts, Error *error)
{
    update->renames = db_class_renames(update->db, error);
    if (!update->renames)
        return false;
    g_autoptr(GHashTable) fresh = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (; texts && *texts; texts++) {
        g_auto(GStrv) sides = g_strsplit(*texts, "=", 2);
        char *key = class_name_key(sides[0] ? sides[0] : "");
        char *name = class_name_tidy(sides[0] && sides[1] ? sides[1] : "");
        const bool valid = *key && *name && strlen(name) <= MAX_CLASS_NAME_BYTES;
        if (!g_hash_table_contains(update->renames, key))
            g_hash_table_add(update->renames_unused, g_strdup(key));
        g_hash_table_insert(fresh, key, name);
        if (!valid)
            return fail_usage(error, "--rename-class takes OLD=NEW, not '%s'", *texts);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, update->renames);
    for (void *name; g_hash_table_iter_next(&each, NULL, &name);) {
        g_autofree char *key = class_name_key(name);
        if (g_hash_table_contains(fresh, key))
            g_hash_table_iter_replace(&each, g_strdup(g_hash_table_lookup(fresh, key)));
        g_hash_table_remove(update->renames_unused, key);
    }
    g_hash_table_iter_init(&each, fresh);
    for (void *key, *name; g_hash_table_iter_next(&each, &key, &name);)
        g_hash_table_insert(update->renames, g_strdup(key), g_strdup(name));
    return true;
}

static bool check_for_photos(const Update *update, const IngestRequest *request, Error *error)
{
    bool any = !(request->photos && *request->photos) || update->records->len;
    for (guint i = 0; i < update->scan.files->len; i++)
        any |= g_array_index(update->scan.files, ScannedFile, i).kind == FILE_PHOTO;
    return any ||
           fail(error, "%s: no JPEG, PNG or HEIC photos there; name the folder that has them",
                *request->photos);
}

static void name_other_pictures(Update *update)
{
    for (guint i = 0; i < update->scan.files->len; i++) {
        const ScannedFile *file = &g_array_index(update->scan.files, ScannedFile, i);
        if (file->kind == FILE_OTHER_PICTURE)
            update_remark(update, file->path, true,
                          "cit reads JPEG, PNG and HEIC; convert it to one of those");
    }
}

static void store_remarks(Update *update, const GArray *earlier)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < earlier->len; i++)
        if (g_array_index(earlier, Remark, i).set_aside)
            g_hash_table_add(known, g_array_index(earlier, Remark, i).path);
    db_clear_remarks(update->db, 0);
    for (guint i = 0; i < update->scan.remarks->len; i++) {
        Remark *remark = &g_array_index(update->scan.remarks, Remark, i);
        db_add_remark(update->db, remark);
        update->changes.set_aside += remark->set_aside && g_hash_table_add(known, remark->path);
    }
}

static bool check_renames(const Update *update, Error *error)
{
    GHashTableIter each;
    void *key = NULL;
    g_hash_table_iter_init(&each, update->renames_unused);
    return !g_hash_table_iter_next(&each, &key, NULL) ||
           fail_usage(error,
                      "--rename-class: no box has the class '%s'; `cit-status` lists the classes",
                      (char *)key);
}

static bool store(Update *update, Error *error)
{
    g_autoptr(GArray) earlier_remarks = db_remarks(update->db, error);
    if (!earlier_remarks || !db_begin(update->db, error))
        return false;
    db_set_class_renames(update->db, update->renames);
    update_store_photos(update);
    update_drop_moved_roots(update, earlier_remarks);
    update_store_labels(update);
    db_set_roots(update->db, update->roots);
    db_set_scan_stamp(update->db, update->unsettled ? 0 : update->scan.stamp);
    store_remarks(update, earlier_remarks);
    if (check_renames(update, error))
        return db_commit(update->db, error);
    db_rollback(update->db);
    return false;
}

static bool run_update(Db *db, const IngestRequest *request, IngestChanges *changes,
                       Progress *progress, Error *error)
{
    g_auto(Update) update = {
        .db = db,
        .progress = progress,
        .renames_unused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .sources = g_array_new(FALSE, FALSE, sizeof(LabelSource)),
        .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
    };
    if (!load_roots(&update, request, error) || !load_renames(&update, request->renames, error))
        return false;
    update.scan = scan_roots(db_folder(db), update.roots);
    update.records = db_photo_records(db, error);
    update.pictures = update.records ? db_pictures(db, error) : NULL;
    if (!update.pictures || !check_for_photos(&update, request, error) ||
        !update_read_photos(&update, error))
        return false;
    update_pair_labels(&update);
    name_other_pictures(&update);
    const bool stored = store(&update, error);
    *changes = update.changes;
    return stored;
}

static bool has_root(const GArray *roots, const char *path, bool labels_only)
{
    const Root wanted = {.path = (char *)path, .labels_only = labels_only};
    return roots->len && bsearch(&wanted, roots->data, roots->len, sizeof wanted, by_path_and_role);
}

// The usual case, which needs neither the photos' records nor the right to write.
static bool check_up_to_date(Db *db, const IngestRequest *request, bool *up_to_date, Error *error)
{
    uint64_t stamp = 0;
    g_autoptr(GArray) roots = db_roots(db, error);
    if (!roots || !db_scan_stamp(db, &stamp, error))
        return false;
    *up_to_date = stamp && !request->set_frame && !(request->forget && *request->forget) &&
                  !(request->renames && *request->renames);
    for (int labels_only = 0; labels_only < 2; labels_only++)
        for (const char *const *file = labels_only ? request->labels : request->photos;
             *up_to_date && file && *file; file++) {
            g_autofree char *path = db_stored_path(db, *file);
            *up_to_date = has_root(roots, path, labels_only);
        }
    if (*up_to_date) {
        g_auto(Scan) scan = scan_roots(db_folder(db), roots);
        *up_to_date = scan.stamp == stamp;
    }
    return true;
}

bool ingest(Db *db, const IngestRequest *request, IngestChanges *changes, Progress *progress,
            Error *error)
{
    *changes = (IngestChanges){0};
    bool up_to_date = false;
    if (!check_up_to_date(db, request, &up_to_date, error))
        return false;
    if (up_to_date)
        return true;
    if (!db_take_turn(db, progress, error))
        return false;
    const bool updated = run_update(db, request, changes, progress, error);
    db_end_turn(db);
    return updated;
}

bool ingest_is_due(Db *db, bool *due, Error *error)
{
    uint64_t stamp = 0;
    g_autoptr(GArray) roots = db_roots(db, error);
    if (!roots || !db_scan_stamp(db, &stamp, error))
        return false;
    g_auto(Scan) scan = scan_roots(db_folder(db), roots);
    *due = stamp && scan.stamp != stamp;
    return true;
}

char *ingest_describe(const IngestChanges *changes)
{
    const struct {
        int count;
        const char *what;
    } parts[] = {{changes->added, "new"},           {changes->edited, "edited"},
                 {changes->moved, "moved"},         {changes->gone, "missing"},
                 {changes->returned, "back again"}, {changes->relabelled, "with changed labels"}};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].count)
            g_string_append_printf(text, "%s%d %s%s", text->len ? ", " : "", parts[i].count,
                                   text->len             ? ""
                                   : parts[i].count == 1 ? "photo "
                                                         : "photos ",
                                   parts[i].what);
    if (changes->set_aside)
        g_string_append_printf(text, "%s%d %s set aside", text->len ? "; " : "", changes->set_aside,
                               changes->set_aside == 1 ? "file" : "files");
    return g_string_free(text, text->len == 0);
}
