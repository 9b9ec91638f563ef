// Names the label files that label no photo.
#include "ingest/pairing.h"
#include "ingest/update.h"

// Most text files are no labels. Without a photo of its name, it takes a box to show that one is.
static bool holds_labels(Update *update, const LabelSource *source, bool has_namesake)
{
    g_autoptr(Labels) labels = update_peek_labels(update, source);
    return has_namesake ? !labels || !labels->foreign : labels && labels->boxes->len;
}

void update_name_leftovers(Update *update, GHashTable *used)
{
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) yolo_folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Found *found = update->found; found < update->found + update->found_count; found++) {
        g_hash_table_add(stems, pairing_stem(found->file->path));
        if (found->source && found->source->file->kind == FILE_YOLO)
            g_hash_table_add(yolo_folders, g_path_get_dirname(found->source->file->path));
    }
    const ScannedFile *named_coco = NULL; // a file's images follow each other
    for (guint i = 0; i < update->sources->len; i++) {
        const LabelSource *source = &g_array_index(update->sources, LabelSource, i);
        if (g_hash_table_contains(used, source))
            continue;
        const char *path = source->file->path;
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *stem = source_stem(source);
        const bool has_namesake = g_hash_table_contains(stems, stem);
        if (source->file->kind == FILE_YOLO && !g_hash_table_contains(yolo_folders, folder) &&
            !holds_labels(update, source, has_namesake))
            continue;
        if (source->coco && !has_namesake) {
            update_remark(update, path, true,
                          "its image %s is not among the photos; ingest the folder that holds it",
                          source->coco->path);
        } else if (!has_namesake) {
            update_remark(update, path, true,
                          "no photo has this name; restore the photo, or ingest its folder");
        } else if (!source->coco) {
            update_remark(update, path, false,
                          "not used: its photo is gone, or has other labels that come first; "
                          "remove whichever is stale");
        } else if (source->file != named_coco) {
            named_coco = source->file;
            update_remark(update, path, false,
                          "not used for photos that have other labels that come first, such as "
                          "%s; remove whichever are stale",
                          source->coco->path);
        }
    }
}
