// Forgets a known folder that has vanished once all that it held has turned up elsewhere. One that
// is only unmounted stays known.
#include "ingest/update.h"

// Each is a set of paths, with the folders above them.
typedef struct {
    GHashTable *lost, *found;
    bool stray_lost, stray_found; // last seen in a folder that has been forgotten since
} Traces;

static GHashTable *path_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void traces_clear(Traces *traces)
{
    g_hash_table_unref(traces->lost);
    g_hash_table_unref(traces->found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Traces, traces_clear)

static void add_with_parents(GHashTable *paths, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_hash_table_add(paths, g_strdup(path)))
        add_with_parents(paths, parent);
}

static bool lies_within(GHashTable *folders, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_hash_table_contains(folders, path) ||
           (!g_str_equal(parent, path) && lies_within(folders, parent));
}

// `recent` gets the labels that photos had at the last ingest, and `older` those that they had lost
// by then. Falling back on a file that was passed over before is no sign of a move.
static void trace_labels(const Update *update, const GArray *remarks, Traces *recent, Traces *older)
{
    g_autoptr(GHashTable) passed_over = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) roots = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < remarks->len; i++)
        g_hash_table_add(passed_over, g_array_index(remarks, Remark, i).path);
    for (guint i = 0; i < update->roots->len; i++)
        g_hash_table_add(roots, g_array_index(update->roots, Root, i).path);
    for (const Found *photo = update->found; photo < update->found + update->found_count; photo++) {
        const PhotoRecord *record = photo->record;
        const char *was = record->last_label_path;
        const char *now = photo->source ? photo->source->file->path : photo->pairing_fault_path;
        if (!was || g_strcmp0(was, now) == 0)
            continue;
        Traces *traces = record->label_path ? recent : older;
        const bool found = now && !g_hash_table_contains(passed_over, now);
        add_with_parents(found ? traces->found : traces->lost, was);
        if (!lies_within(roots, was))
            *(found ? &traces->stray_found : &traces->stray_lost) = true;
    }
}

static bool has_vanished(const Update *update, const Root *root)
{
    g_autofree char *file = db_file_path(update->db, root->path);
    return !g_file_test(file, G_FILE_TEST_EXISTS);
}

// Where a folder's labels have left no trace, it is enough that photos have moved.
static bool has_moved(const Root *root, const Traces *recent, const Traces *older,
                      bool photos_moved)
{
    if (g_hash_table_contains(recent->lost, root->path))
        return false;
    if (g_hash_table_contains(recent->found, root->path))
        return true;
    if (g_hash_table_contains(older->lost, root->path) || (root->labels_only && older->stray_lost))
        return false;
    return g_hash_table_contains(older->found, root->path) ||
           (root->labels_only ? older->stray_found : photos_moved);
}

void update_drop_moved_roots(Update *update, const GArray *earlier_remarks)
{
    g_auto(Traces) recent = {path_set_new(), path_set_new(), false, false};
    g_auto(Traces) older = {path_set_new(), path_set_new(), false, false};
    trace_labels(update, earlier_remarks, &recent, &older);
    g_autoptr(GHashTable) missing_photos = path_set_new(), their_labels = path_set_new();
    for (guint i = 0; i < update->records->len; i++) {
        const PhotoRecord *record = update->records->pdata[i];
        if (record->missing)
            add_with_parents(missing_photos, record->path);
        if (record->missing && record->last_label_path)
            add_with_parents(their_labels, record->last_label_path);
    }
    GArray *remarks = update->scan.remarks;
    for (guint i = update->roots->len; i-- > 0;) {
        const Root *root = &g_array_index(update->roots, Root, i);
        const bool photos_moved =
            update->changes.moved && !g_hash_table_contains(their_labels, root->path);
        if (g_hash_table_contains(missing_photos, root->path) ||
            !has_moved(root, &recent, &older, photos_moved) || !has_vanished(update, root))
            continue;
        for (guint j = remarks->len; j-- > 0;)
            if (g_str_equal(g_array_index(remarks, Remark, j).path, root->path))
                g_array_remove_index(remarks, j);
        g_array_remove_index(update->roots, i);
    }
}
