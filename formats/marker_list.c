#include "formats/marker_list.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "formats/label_values.h"

#include <errno.h>
#include <unistd.h>

// Fewer boxes could agree by chance, so the file's stem must too; with none, also its folder.
enum { TELLING_BOXES = 3 };

static char *stem_of(const char *path)
{
    g_autofree char *stem = path_stem(path);
    return g_utf8_make_valid(stem, -1);
}

static uint64_t key_with_name(uint64_t digest, const char *folder, const char *stem)
{
    g_autofree char *folded = path_folded(stem);
    return digest_text(digest ? digest : digest_text(0, folder), folded);
}

MarkerIndex *marker_index_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void index_marker(MarkerIndex *index, const char *folder, const char *stem, Marker marker)
{
    const uint64_t keys[] = {marker.named, key_with_name(marker.named, folder, stem),
                             marker.numbered,
                             marker.numbered ? key_with_name(marker.numbered, folder, stem) : 0};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i])
            g_hash_table_insert(index, g_memdup2(&keys[i], sizeof keys[i]), (char *)marker.model);
}

void marker_index_set(MarkerIndex *index, const char *label_file, Marker marker)
{
    g_autofree char *folder = g_path_get_dirname(label_file), *stem = stem_of(label_file);
    index_marker(index, folder, stem, marker);
}

static bool fail_as_damaged(Error *error)
{
    return fail(error,
                "this list of pre-labels is damaged; restore it, or remove it if people have "
                "checked the folder's boxes");
}

static json_t *parse_list(GBytes *file)
{
    size_t size = 0;
    const char *text = label_text(file, &size);
    g_autoptr(json_t) list = json_loadb(text, size, 0, NULL);
    return json_is_object(list) ? g_steal_pointer(&list) : NULL;
}

bool marker_index_add(MarkerIndex *index, const char *list_path, GBytes *list, Error *error)
{
    g_autoptr(json_t) markers = parse_list(list);
    if (!markers)
        return fail_as_damaged(error);
    g_autofree char *folder = g_path_get_dirname(list_path), *own_stem = stem_of(list_path);
    Marker marker;
    if (marker_from_json(markers, &marker, error)) {
        index_marker(index, folder, own_stem, marker);
        return true;
    }
    const char *stem = NULL;
    json_t *each = NULL;
    json_object_foreach(markers, stem, each)
    {
        if (!marker_from_json(each, &marker, error))
            return fail_as_damaged(error);
        index_marker(index, folder, stem, marker);
    }
    return true;
}

const char *marker_index_find(const MarkerIndex *index, const char *path, int box_count,
                              uint64_t digest)
{
    if (box_count < TELLING_BOXES) {
        g_autofree char *folder = g_path_get_dirname(path), *stem = stem_of(path);
        digest = key_with_name(digest, folder, stem);
    }
    return g_hash_table_lookup((MarkerIndex *)index, &digest);
}

static void release(void *list)
{
    json_decref(list);
}

MarkerLists *marker_lists_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);
}

void marker_lists_set(MarkerLists *lists, const char *label_file, const Marker *marker)
{
    g_autofree char *folder = g_path_get_dirname(label_file), *stem = stem_of(label_file);
    g_autofree char *path = path_join(folder, MARKER_LIST_NAME);
    json_t *list = g_hash_table_lookup(lists, path);
    if (!list) {
        list = json_object();
        g_hash_table_insert(lists, g_steal_pointer(&path), list);
    }
    json_object_set_new(list, stem, marker ? marker_to_json(*marker) : json_null());
}

void marker_list_write(GString *out, json_t *list)
{
    char *text = json_dumps(list, JSON_INDENT(1) | JSON_SORT_KEYS);
    g_string_append_c(g_string_append(out, text), '\n');
    free(text);
}

static json_t *load_list(const char *path, Error *error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return json_object();
    g_autoptr(GBytes) file = file_read(path, MAX_MARKER_LIST_BYTES, error);
    json_t *list = file ? parse_list(file) : NULL;
    if (file && !list) {
        fail_as_damaged(error);
        error_prefix(error, path);
    }
    return list;
}

static bool save_list(const char *path, json_t *entries, Error *error)
{
    g_autoptr(json_t) list = load_list(path, error);
    if (!list)
        return false;
    const char *stem = NULL;
    json_t *entry = NULL;
    json_object_foreach(entries, stem, entry)
    {
        if (json_is_null(entry))
            json_object_del(list, stem);
        else
            json_object_set(list, stem, entry);
    }
    if (json_object_size(list) == 0)
        return unlink(path) == 0 || errno == ENOENT ||
               fail(error, "%s: cannot remove it: %s", path, g_strerror(errno));
    g_autoptr(GString) text = g_string_new(NULL);
    marker_list_write(text, list);
    return file_write(path, text->str, text->len, error);
}

bool marker_lists_save(MarkerLists *lists, Error *error)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, lists);
    for (void *path, *entries; g_hash_table_iter_next(&each, &path, &entries);)
        if (!save_list(path, entries, error))
            return false;
    return true;
}
