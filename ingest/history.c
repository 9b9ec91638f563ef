#include "ingest/history.h"

#include "base/digest.h"
#include "base/paths.h"
#include "db/revisions.h"
#include "ingest/fit.h"
#include "ingest/pairing.h"

// The tables' keys are digests.
struct History {
    Update *update;
    const PhotoRecord **records; // by Found; NULL unless it has had labels
    GHashTable *label_files;     // that are there now
    GHashTable *holders;         // GSLists by label file and stem
    GHashTable *habits;          // photo folders that had labels, alone and with where those lay
};

static void *key_of(uint64_t digest)
{
    return GSIZE_TO_POINTER(digest); // NOLINT(performance-no-int-to-ptr)
}

static uint64_t folder_digest(uint64_t seed, const char *path)
{
    return digest_bytes(seed, path, (size_t)(path_name(path) - path));
}

static void *habit_key(const char *photo_path, const char *label_path)
{
    const uint64_t folder = folder_digest(0, photo_path);
    if (!label_path)
        return key_of(folder);
    return key_of(is_named_after(label_path, photo_path) ? folder_digest(folder, label_path)
                                                         : digest_text(folder, label_path));
}

static void *holder_key(const char *label_path, const char *named_path)
{
    g_autofree char *stem = pairing_stem(named_path);
    return key_of(digest_text(digest_text(0, label_path), stem));
}

static void recall(History *history, Found *photo, const PhotoRecord *record)
{
    const char *path = photo->file->path;
    history->records[photo - history->update->found] = record;
    void *key = holder_key(record->last_label_path, path);
    GSList *others = g_hash_table_lookup(history->holders, key);
    g_hash_table_steal(history->holders, key);
    g_hash_table_insert(history->holders, key, g_slist_prepend(others, photo));
    if (record->revision) {
        g_hash_table_add(history->habits, habit_key(path, NULL));
        g_hash_table_add(history->habits, habit_key(path, record->last_label_path));
    }
}

History *history_new(Update *update)
{
    History *history = g_new(History, 1);
    *history = (History){update, g_new0(const PhotoRecord *, update->found_count + 1),
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free),
                         g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < update->sources->len; i++) {
        const char *path = g_array_index(update->sources, LabelSource, i).file->path;
        g_hash_table_add(history->label_files, key_of(digest_text(0, path)));
    }
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < update->records->len; i++) {
        PhotoRecord *record = update->records->pdata[i];
        g_hash_table_insert(known, key_of(digest_text(record->hash, record->path)), record);
        if (record->last_label_path && record->hash) {
            g_hash_table_insert(known, key_of(record->hash), record);
            g_hash_table_insert(known, key_of(digest_text(1, record->path)), record);
        }
    }
    for (Found *photo = update->found; photo < update->found + update->found_count; photo++) {
        const char *path = photo->file->path;
        const uint64_t as_it_was_moved_or_edited[] = {digest_text(photo->hash, path), photo->hash,
                                                      digest_text(1, path)};
        const PhotoRecord *record = NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(as_it_was_moved_or_edited) && !record; i++)
            record = g_hash_table_lookup(known, key_of(as_it_was_moved_or_edited[i]));
        if (record && record->last_label_path)
            recall(history, photo, record);
    }
    return history;
}

void history_free(History *history)
{
    g_free(history->records);
    g_hash_table_unref(history->label_files);
    g_hash_table_unref(history->holders);
    g_hash_table_unref(history->habits);
    g_free(history);
}

const GSList *history_holders(const History *history, const LabelSource *source)
{
    const char *path = source->file->path;
    return g_hash_table_lookup(history->holders, holder_key(path, source_name(source)));
}

static bool fit_as(const Labels *labels, const Found *photo, LabelFrame frame, const GArray *boxes)
{
    g_autoptr(Labels) fitted = labels_copy(labels);
    bool same =
        labels_fit(fitted, photo->info, frame, &(Error){0}) && fitted->boxes->len == boxes->len;
    for (guint i = 0; same && i < boxes->len; i++)
        same = box_iou(g_array_index(fitted->boxes, LabelBox, i).box,
                       g_array_index(boxes, Box, i)) > 0.999;
    return same;
}

bool history_is_unchanged(const History *history, const Found *photo, const LabelSource *source,
                          const Labels *labels)
{
    const PhotoRecord *record = history->records[photo - history->update->found];
    if (!record || !photo->info)
        return false;
    const char *had = record->last_label_path;
    if (!g_str_equal(had, source->file->path) &&
        g_hash_table_contains(history->label_files, key_of(digest_text(0, had))))
        return false;
    g_autoptr(GArray) boxes = db_last_boxes(history->update->db, record->id);
    return boxes && (fit_as(labels, photo, FRAME_UPRIGHT, boxes) ||
                     fit_as(labels, photo, FRAME_STORED, boxes));
}

bool history_is_labelled_elsewhere(const History *history, const Found *photo,
                                   const LabelSource *source)
{
    const char *path = photo->file->path;
    return g_hash_table_contains(history->habits, habit_key(path, NULL)) &&
           !g_hash_table_contains(history->habits, habit_key(path, source->file->path));
}
