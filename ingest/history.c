#include "ingest/history.h"

#include "base/digest.h"
#include "base/paths.h"
#include "db/revisions.h"
#include "ingest/fit.h"
#include "ingest/pairing.h"

// The tables' keys are digests.
struct History {
    Update *update;
    GHashTable *label_files; // that are there now
    GHashTable *holders;     // GSLists by label file and stem
};

static void *key_of(uint64_t digest)
{
    return GSIZE_TO_POINTER(digest); // NOLINT(performance-no-int-to-ptr)
}

static void *holder_key(const char *label_path, const char *named_path)
{
    g_autofree char *stem = pairing_stem(named_path);
    return key_of(digest_text(digest_text(0, label_path), stem));
}

static bool has_had_labels(const Found *photo)
{
    return photo->record && photo->record->last_label_path;
}

static void add_holder(History *history, Found *photo)
{
    void *key = holder_key(photo->record->last_label_path, photo->file->path);
    GSList *others = g_hash_table_lookup(history->holders, key);
    g_hash_table_steal(history->holders, key);
    g_hash_table_insert(history->holders, key, g_slist_prepend(others, photo));
}

History *history_new(Update *update)
{
    History *history = g_new(History, 1);
    *history =
        (History){.update = update,
                  .label_files = g_hash_table_new(NULL, NULL),
                  .holders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free)};
    for (guint i = 0; i < update->sources->len; i++) {
        const char *path = g_array_index(update->sources, LabelSource, i).file->path;
        g_hash_table_add(history->label_files, key_of(digest_text(0, path)));
    }
    for (Found *photo = update->found; photo < update->found + update->found_count; photo++)
        if (has_had_labels(photo))
            add_holder(history, photo);
    return history;
}

void history_free(History *history)
{
    g_hash_table_unref(history->label_files);
    g_hash_table_unref(history->holders);
    g_free(history);
}

const GSList *history_holders(const History *history, const LabelSource *source)
{
    const char *path = source->file->path;
    return g_hash_table_lookup(history->holders, holder_key(path, source_name(source)));
}

bool history_has_own_file(const History *history, const Found *photo)
{
    return has_had_labels(photo) &&
           g_hash_table_contains(history->label_files,
                                 key_of(digest_text(0, photo->record->last_label_path)));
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
    const PhotoRecord *record = photo->record;
    if (!has_had_labels(photo) || !photo->info)
        return false;
    if (!g_str_equal(record->last_label_path, source->file->path) &&
        history_has_own_file(history, photo))
        return false;
    g_autoptr(GArray) boxes = db_last_boxes(history->update->db, record->id);
    return boxes && (fit_as(labels, photo, FRAME_UPRIGHT, boxes) ||
                     fit_as(labels, photo, FRAME_STORED, boxes));
}
