// Reads the folders' lists of pre-labels.
#include "base/digest.h"
#include "db/prelabels.h"
#include "formats/marker_list.h"
#include "ingest/update.h"

// What a folder's lists mean for the label files in it.
typedef struct {
    uint64_t stamp; // 0 if unsure
    const char *fault;
} FolderLists;

static void add_list(Update *update, const ScannedFile *file, FolderLists *folder)
{
    Error error;
    folder->stamp = stamp_of_both(folder->stamp, file->stamp);
    g_autoptr(GBytes) bytes = update_read_file(update, file->path, MAX_MARKER_LIST_BYTES, &error);
    if (bytes && marker_index_add(update->markers, file->path, bytes, &error))
        return;
    g_autofree char *fault =
        g_strdup_printf("it may be a pre-label; %s: %s", file->path, error.message);
    folder->fault = g_string_chunk_insert(update->scan.paths, fault);
}

void update_read_markers(Update *update)
{
    update->stored_markers = db_prelabel_markers(update->db);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < update->scan.files->len; i++) {
        const ScannedFile *file = &g_array_index(update->scan.files, ScannedFile, i);
        if (file->kind != FILE_MARKER)
            continue;
        if (!update->markers)
            update->markers = marker_index_new();
        g_autofree char *path = g_path_get_dirname(file->path);
        FolderLists *folder = g_hash_table_lookup(folders, path);
        if (!folder) {
            folder = g_memdup2(&(FolderLists){.stamp = 1}, sizeof *folder);
            g_hash_table_insert(folders, g_steal_pointer(&path), folder);
        }
        add_list(update, file, folder);
    }
    for (guint i = 0; update->markers && i < update->sources->len; i++) {
        LabelSource *source = &g_array_index(update->sources, LabelSource, i);
        g_autofree char *path = g_path_get_dirname(source->file->path);
        const FolderLists *folder = g_hash_table_lookup(folders, path);
        if (!folder)
            continue;
        source->stamp = stamp_of_both(source->stamp, folder->stamp);
        source->list_fault = folder->fault;
    }
}

LabelOrigin update_label_origin(const Update *update, const LabelSource *source,
                                const Labels *labels, const PhotoInfo *photo, const GArray *earlier)
{
    const LabelContext context = {.path = source->file->path,
                                  .width = photo->width,
                                  .height = photo->height,
                                  .listed = update->markers,
                                  .stored = update->stored_markers,
                                  .earlier = earlier};
    return label_origin(labels, &context);
}
