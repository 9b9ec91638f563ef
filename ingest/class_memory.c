#include "ingest/class_memory.h"

#include "db/yolo_readings.h"
#include "formats/class_name.h"

ClassMemory class_memory_new(Update *update)
{
    return (ClassMemory){update, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void class_memory_clear(ClassMemory *memory)
{
    g_hash_table_unref(memory->saved_under);
}

static bool file_is_unchanged(Update *update, const Found *photo)
{
    g_autoptr(GBytes) file =
        update_read_file(update, photo->source->file->path, MAX_LABEL_BYTES, &(Error){0});
    return file && content_hash(file) == db_yolo_reading(update->db, photo->record->id).file_hash;
}

// A person who corrects a name saves no label file, and LabelImg always does.
static bool any_saved_under(ClassMemory *memory, const GPtrArray *names)
{
    const bool *known = g_hash_table_lookup(memory->saved_under, names);
    if (known)
        return *known;
    Update *update = memory->update;
    bool saved = false;
    for (int i = 0; i < update->found_count && !saved; i++) {
        const Found *photo = &update->found[i];
        saved = photo->info && photo->source && photo->source->classes.names == names &&
                !file_is_unchanged(update, photo);
    }
    g_hash_table_insert(memory->saved_under, (void *)names, g_memdup2(&saved, sizeof saved));
    return saved;
}

static bool is_same_class(const char *a, const char *b)
{
    if (a == b || !a || !b)
        return a == b;
    g_autofree char *a_key = class_name_key(a), *b_key = class_name_key(b);
    return g_str_equal(a_key, b_key);
}

// As many names as before, and none of them under another number.
static bool keeps_order(const GPtrArray *before, const GPtrArray *now)
{
    if (before->len != now->len)
        return false;
    g_autoptr(GHashTable) replaced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < now->len; i++)
        if (before->pdata[i] && !is_same_class(before->pdata[i], now->pdata[i]))
            g_hash_table_add(replaced, class_name_key(before->pdata[i]));
    for (guint i = 0; i < now->len; i++) {
        g_autofree char *key = class_name_key(now->pdata[i] ? now->pdata[i] : "");
        if (g_hash_table_contains(replaced, key))
            return false;
    }
    return true;
}

static bool gives_other_classes(Update *update, const LabelSource *earlier, const LabelSource *now)
{
    g_autoptr(Labels) before = update_peek_labels(update, earlier);
    g_autoptr(Labels) after = update_peek_labels(update, now);
    for (guint i = 0; before && i < before->boxes->len; i++)
        if (!after || i >= after->boxes->len ||
            !is_same_class(g_array_index(before->boxes, LabelBox, i).class_name,
                           g_array_index(after->boxes, LabelBox, i).class_name))
            return true;
    return false;
}

LabelSource class_memory_source(ClassMemory *memory, const Found *photo)
{
    Update *update = memory->update;
    const LabelSource *now = photo->source;
    if (!now->classes.names || photo->is_new || update->rereads_classes)
        return *now;
    const YoloReading last = db_yolo_reading(update->db, photo->record->id);
    if (!last.file_hash || last.list_hash == now->classes.file_hash ||
        !file_is_unchanged(update, photo))
        return *now;
    g_autoptr(GBytes) lines = db_yolo_reading_names(update->db, photo->record->id);
    g_autoptr(GPtrArray) names = read_class_names(lines, false, &(Error){0});
    if (!names || (last.list_hash && keeps_order(names, now->classes.names) &&
                   !any_saved_under(memory, now->classes.names)))
        return *now;
    LabelSource earlier = *now;
    earlier.classes = (ClassList){
        .names = names, .keypoint_numbers = now->classes.keypoint_numbers, .is_earlier = true};
    if (!gives_other_classes(update, &earlier, now))
        return *now;
    g_ptr_array_add(update->lists, g_steal_pointer(&names));
    return earlier;
}

void class_memory_store(const ClassMemory *memory, int64_t photo_id, const LabelSource *source,
                        GBytes *file)
{
    Db *db = memory->update->db;
    const ClassList *list = &source->classes;
    if (list->is_earlier)
        db_outdate_yolo_reading(db, photo_id);
    else if (list->names && list->fault)
        db_forget_yolo_reading(db, photo_id);
    else if (list->names && file)
        db_set_yolo_reading(db, photo_id, (YoloReading){content_hash(file), list->file_hash},
                            list->lines);
}
