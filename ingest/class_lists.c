#include "ingest/class_lists.h"

#include "base/digest.h"
#include "base/paths.h"
#include "formats/label_values.h"
#include "ingest/pairing.h"

typedef struct {
    ClassList list;
    const ScannedFile *file;
    int blanks;
    // What the label files under it use, as far as they were looked at.
    bool uses_zero, uses_blank;
    int highest;
} Entry;

// A fruit near the top left corner can read as a pose and as an outline, so a folder's first files
// speak for all of them.
enum { POSE_VOTERS = 16 };
typedef struct {
    int voters, poses, keypoint_numbers;
} PoseVote;

// The keys are folders.
struct ClassLists {
    GHashTable *entries;
    GHashTable *keypoint_numbers; // an int for each folder with a YAML file about classes
    GHashTable *pose_votes;
};

static void *nearest(GHashTable *by_folder, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    void *value = g_hash_table_lookup(by_folder, folder);
    const bool is_top = g_str_equal(folder, ".") || g_str_equal(path_name(folder), "..");
    return value || is_top ? value : nearest(by_folder, folder);
}

static void set_fault(Update *update, Entry *entry, const char *cause)
{
    g_autofree char *fault = g_strdup_printf("its class names, %s: %s", entry->file->path, cause);
    entry->list.fault = g_string_chunk_insert(update->scan.paths, fault);
}

static void add_list(ClassLists *lists, Update *update, const ScannedFile *file)
{
    Error error;
    g_autofree char *folder = g_path_get_dirname(file->path);
    const bool yaml = file->kind == FILE_YAML;
    g_autoptr(GBytes) bytes = update_read_file(update, file->path, MAX_LABEL_BYTES, &error);
    g_autoptr(GPtrArray) names = bytes ? read_class_names(bytes, yaml, &error) : NULL;
    const int keypoints = bytes && yaml ? read_keypoint_numbers(bytes) : 0;
    const bool first_yaml = yaml && !g_hash_table_contains(lists->keypoint_numbers, folder);
    if (keypoints || (first_yaml && names && names->len))
        g_hash_table_insert(lists->keypoint_numbers, g_strdup(folder),
                            g_memdup2(&keypoints, sizeof keypoints));
    const Entry *other = g_hash_table_lookup(lists->entries, folder);
    if ((other && other->list.names) || (names && !names->len))
        return;
    Entry entry = {.list = {.names = names, .stamp = file->stamp}, .file = file, .highest = -1};
    if (names) {
        entry.list.file_hash = content_hash(bytes);
        for (guint i = 0; i < names->len && !yaml; i++)
            entry.blanks += !names->pdata[i];
        g_ptr_array_add(update->lists, g_steal_pointer(&names));
    } else {
        set_fault(update, &entry, error.message);
    }
    g_hash_table_insert(lists->entries, g_steal_pointer(&folder), g_memdup2(&entry, sizeof entry));
}

// The first 0 usually settles it, so few files are read for this.
static void note_numbers(Update *update, Entry *entry, const ScannedFile *file, GHashTable *stems)
{
    const GPtrArray *names = entry->list.names;
    if (!names || (entry->uses_zero && !entry->blanks))
        return;
    g_autofree char *stem = pairing_stem(file->path);
    if (!g_hash_table_contains(stems, stem))
        return;
    g_autoptr(Labels) labels =
        update_peek_labels(update, &(LabelSource){.file = file, .format = LABELS_YOLO});
    for (guint i = 0; labels && i < labels->boxes->len; i++) {
        const char *digits = g_array_index(labels->boxes, LabelBox, i).class_number;
        const int number = (int)g_ascii_strtoll(digits, NULL, 10);
        entry->uses_zero |= number == 0;
        entry->uses_blank |= entry->blanks && number < (int)names->len && !names->pdata[number];
        entry->highest = MAX(entry->highest, number);
    }
}

static void vote_on_poses(ClassLists *lists, Update *update, const ScannedFile *file,
                          GHashTable *stems)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    PoseVote *vote = g_hash_table_lookup(lists->pose_votes, folder);
    if (!vote) {
        vote = g_new0(PoseVote, 1);
        g_hash_table_insert(lists->pose_votes, g_steal_pointer(&folder), vote);
    }
    if (vote->voters == POSE_VOTERS)
        return;
    g_autofree char *stem = pairing_stem(file->path);
    if (!g_hash_table_contains(stems, stem))
        return;
    g_autoptr(GBytes) bytes = update_read_file(update, file->path, MAX_LABEL_BYTES, &(Error){0});
    g_autofree char *text = bytes ? label_string(bytes, &(Error){0}) : NULL;
    if (!text || !*text)
        return;
    const int shown = yolo_keypoint_numbers_shown(text);
    vote->voters = shown < 0 && !vote->voters ? POSE_VOTERS : vote->voters + 1; // plain boxes
    if (shown > 0 && (!vote->poses || shown == vote->keypoint_numbers)) {
        vote->poses++;
        vote->keypoint_numbers = shown;
    }
}

static int keypoint_numbers_of(const ClassLists *lists, const char *path)
{
    const int *stated = nearest(lists->keypoint_numbers, path);
    if (stated && *stated)
        return *stated;
    g_autofree char *folder = g_path_get_dirname(path);
    const PoseVote *vote = g_hash_table_lookup(lists->pose_votes, folder);
    return vote && 2 * vote->poses > vote->voters ? vote->keypoint_numbers : 0;
}

static const GPtrArray *without_blanks(Update *update, const GPtrArray *names)
{
    GPtrArray *filled = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++)
        if (names->pdata[i])
            g_ptr_array_add(filled, names->pdata[i]);
    g_ptr_array_add(update->lists, filled);
    return filled;
}

// LabelImg counts a blank line, and other tools do not: a box of that number shows which it was.
static void settle_numbering(Update *update, Entry *entry)
{
    ClassList *list = &entry->list;
    if (!list->names)
        return;
    const int filled = (int)list->names->len - entry->blanks;
    if (entry->uses_blank && entry->highest < filled + !entry->uses_zero)
        list->names = without_blanks(update, list->names);
    if (!entry->uses_zero && entry->highest == (int)list->names->len && list->names->pdata[0])
        set_fault(update, entry,
                  "the label files count from 1, but the list counts from 0, so no class can be "
                  "trusted; put one more name, such as 'unused', at the start of the list");
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < list->names->len; i++)
        g_string_append_printf(lines, "%s\n",
                               list->names->pdata[i] ? (const char *)list->names->pdata[i] : "");
    list->lines = g_string_chunk_insert(update->scan.paths, lines->str);
    if (list->stamp)
        list->stamp = digest_number(digest_text(list->stamp, list->lines), list->fault != NULL);
}

ClassLists *class_lists_new(Update *update, GHashTable *stems)
{
    ClassLists *lists = g_new(ClassLists, 1);
    lists->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    lists->keypoint_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    lists->pose_votes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const ScannedFile *files = (const ScannedFile *)update->scan.files->data;
    const guint count = update->scan.files->len;
    for (FileKind kind = FILE_CLASS_LIST; kind <= FILE_YAML; kind++)
        for (guint i = 0; i < count; i++)
            if (files[i].kind == kind)
                add_list(lists, update, &files[i]);
    for (guint i = 0; i < count; i++) {
        if (files[i].kind != FILE_YOLO)
            continue;
        vote_on_poses(lists, update, &files[i], stems);
        Entry *entry = nearest(lists->entries, files[i].path);
        if (entry)
            note_numbers(update, entry, &files[i], stems);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, lists->entries);
    for (void *entry; g_hash_table_iter_next(&each, NULL, &entry);)
        settle_numbering(update, entry);
    return lists;
}

void class_lists_free(ClassLists *lists)
{
    g_hash_table_unref(lists->entries);
    g_hash_table_unref(lists->keypoint_numbers);
    g_hash_table_unref(lists->pose_votes);
    g_free(lists);
}

ClassList class_lists_nearest(const ClassLists *lists, const char *path)
{
    const Entry *entry = nearest(lists->entries, path);
    ClassList list = entry ? entry->list : (ClassList){.stamp = 1};
    list.keypoint_numbers = keypoint_numbers_of(lists, path);
    if (list.stamp)
        list.stamp = digest_number(list.stamp, (uint64_t)list.keypoint_numbers);
    return list;
}
