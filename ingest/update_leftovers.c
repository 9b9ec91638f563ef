// Names the label files that label no photo.
#include "ingest/pairing.h"
#include "ingest/same_labels.h"

// Most text files are no labels. Without a photo of its name, it takes a box to show that one is.
static bool holds_labels(Update *update, const LabelSource *source, bool stem_is_shared)
{
    g_autoptr(Labels) labels = update_peek_labels(update, source);
    return stem_is_shared ? !labels || !labels->foreign : labels && labels->boxes->len;
}

// Marks the sources that label a photo, or say what the labels of a photo of their name say.
// `stems` holds the photos of each name. The caller frees the array.
static bool *find_harmless(Update *update, GHashTable *used, GHashTable *stems)
{
    enum { PHOTOS_TRIED = 8 };
    const int count = (int)update->sources->len;
    bool *harmless = g_new(bool, count + 1);
#pragma omp parallel for schedule(dynamic, 16) if (count - (int)g_hash_table_size(used) > 16)
    for (int i = 0; i < count; i++) {
        const LabelSource *source = &g_array_index(update->sources, LabelSource, i);
        harmless[i] = g_hash_table_contains(used, source);
        if (harmless[i])
            continue;
        g_autofree char *stem = source_stem(source);
        const GPtrArray *photos = g_hash_table_lookup(stems, stem);
        for (guint n = 0; photos && n < MIN(photos->len, PHOTOS_TRIED) && !harmless[i]; n++) {
            const Found *photo = photos->pdata[n];
            harmless[i] = photo->source && sources_agree(update, source, photo->source, photo);
        }
    }
    return harmless;
}

static void add_by_stem(GHashTable *stems, const Found *photo)
{
    g_autofree char *stem = pairing_stem(photo->file->path);
    GPtrArray *photos = g_hash_table_lookup(stems, stem);
    if (!photos) {
        photos = g_ptr_array_new();
        g_hash_table_insert(stems, g_steal_pointer(&stem), photos);
    }
    g_ptr_array_add(photos, (void *)photo);
}

void update_name_leftovers(Update *update, GHashTable *used)
{
    g_autoptr(GHashTable) stems =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) yolo_folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Found *found = update->found; found < update->found + update->found_count; found++) {
        add_by_stem(stems, found);
        if (found->source && found->source->file->kind == FILE_YOLO)
            g_hash_table_add(yolo_folders, g_path_get_dirname(found->source->file->path));
    }
    g_autofree bool *harmless = find_harmless(update, used, stems);
    const ScannedFile *named_listing = NULL; // a file's images follow each other
    for (guint i = 0; i < update->sources->len; i++) {
        const LabelSource *source = &g_array_index(update->sources, LabelSource, i);
        if (harmless[i])
            continue;
        const char *path = source->file->path;
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *stem = source_stem(source);
        const bool stem_is_shared = g_hash_table_contains(stems, stem);
        if (source->file->kind == FILE_YOLO && !g_hash_table_contains(yolo_folders, folder) &&
            !holds_labels(update, source, stem_is_shared))
            continue;
        if (source->listed && !stem_is_shared) {
            update_remark(update, path, true,
                          "its image %s is not among the photos; ingest the folder that holds it",
                          source->listed->path);
        } else if (!stem_is_shared) {
            update_remark(update, path, true,
                          "no photo has this name; restore the photo, or ingest its folder");
        } else if (!source->listed) {
            update_remark(update, path, false,
                          "not used: its photo is gone, or has different labels that come first; "
                          "remove whichever is stale");
        } else if (source->file != named_listing) {
            named_listing = source->file;
            update_remark(update, path, false,
                          "not used for photos that have other labels that come first, such as "
                          "%s; remove whichever are stale",
                          source->listed->path);
        }
    }
}
