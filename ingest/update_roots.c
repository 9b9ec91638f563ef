// The folders and files that the dataset knows, as the request changes them.
#include "base/paths.h"
#include "ingest/update.h"

#include <stdlib.h>
#include <string.h>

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
                        "%s: not one of the folders that were ingested; `cit-status` lists them. "
                        "`cit-screen --exclude REASON PATH` leaves out a part of one",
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
            const Root root = {g_steal_pointer(&path), labels_only, FRAME_UNKNOWN};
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

bool update_load_roots(Update *update, const IngestRequest *request, Error *error)
{
    update->roots = db_roots(update->db, error);
    if (!update->roots || !forget_roots(update, request->forget, error))
        return false;
    add_roots(update, request->photos, false, request);
    add_roots(update, request->labels, true, request);
    for (guint i = 0; i < update->roots->len; i++)
        if (request->set_frame && !names_any(request->photos))
            g_array_index(update->roots, Root, i).frame = request->frame;
    g_array_sort(update->roots, by_path_and_role);
    return true;
}

void update_add_root(Update *update, const char *file)
{
    add_roots(update, (const char *[]){file, NULL}, false, &(IngestRequest){0});
    g_array_sort(update->roots, by_path_and_role);
}

static bool are_roots(const Db *db, const GArray *roots, const char *const *files, bool labels_only)
{
    for (; files && *files; files++) {
        g_autofree char *path = db_stored_path(db, *files);
        const Root wanted = {.path = path, .labels_only = labels_only};
        if (!roots->len ||
            !bsearch(&wanted, roots->data, roots->len, sizeof wanted, by_path_and_role))
            return false;
    }
    return true;
}

bool request_keeps_roots(const Db *db, const GArray *roots, const IngestRequest *request)
{
    return !request->set_frame && !names_any(request->forget) &&
           are_roots(db, roots, request->photos, false) &&
           are_roots(db, roots, request->labels, true);
}

bool update_in_label_roots(const Update *update, const char *path)
{
    for (guint i = 0; i < update->roots->len; i++) {
        const Root *root = &g_array_index(update->roots, Root, i);
        if (root->labels_only && path_is_within(path, root->path))
            return true;
    }
    return false;
}

LabelFrame update_frame_given(const Update *update, const Found *found)
{
    const Root *best = NULL;
    for (guint i = 0; i < update->roots->len; i++) {
        const Root *root = &g_array_index(update->roots, Root, i);
        if (root->frame != FRAME_UNKNOWN && path_is_within(found->file->path, root->path) &&
            (!best || path_is_within(root->path, best->path)))
            best = root;
    }
    return best ? best->frame : FRAME_UNKNOWN;
}

// Of a known folder that is gone.
typedef struct {
    int held;  // its photos, and its label files that nothing has replaced
    int found; // its photos that are somewhere else now
} Remains;

static void count_file(GHashTable *gone, const char *path, bool found)
{
    for (const char *place = path_place(gone, path); place;) {
        Remains *remains = g_hash_table_lookup(gone, place);
        ++*(found ? &remains->found : &remains->held);
        g_autofree char *parent = g_path_get_dirname(place);
        place = g_str_equal(parent, place) ? NULL : path_place(gone, parent);
    }
}

static bool has_moved(GHashTable *gone, const char *path)
{
    const Remains *remains = g_hash_table_lookup(gone, path);
    return remains && remains->held > 0 && remains->found == remains->held;
}

void update_forget_moved_roots(Update *update)
{
    g_autoptr(GHashTable) gone = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < update->roots->len; i++) {
        const char *path = g_array_index(update->roots, Root, i).path;
        g_autofree char *file = db_file_path(update->db, path);
        if (!g_file_test(file, G_FILE_TEST_EXISTS))
            g_hash_table_insert(gone, g_strdup(path), g_new0(Remains, 1));
    }
    if (!g_hash_table_size(gone))
        return;
    for (guint i = 0; i < update->records->len; i++)
        count_file(gone, ((const PhotoRecord *)update->records->pdata[i])->path, false);
    for (int i = 0; i < update->found_count; i++) {
        const Found *photo = &update->found[i];
        if (!photo->record)
            continue;
        count_file(gone, photo->record->path, true);
        if (photo->record->last_label_path && !photo->source)
            count_file(gone, photo->record->last_label_path, false);
    }
    GArray *remarks = update->scan.remarks;
    for (guint i = remarks->len; i-- > 0;)
        if (has_moved(gone, g_array_index(remarks, Remark, i).path))
            g_array_remove_index(remarks, i);
    for (guint i = update->roots->len; i-- > 0;)
        if (has_moved(gone, g_array_index(update->roots, Root, i).path))
            g_array_remove_index(update->roots, i);
}
