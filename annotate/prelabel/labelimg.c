#include "annotate/prelabel/labelimg.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/words.h"
#include "formats/class_name.h"
#include "formats/read_labels.h"
#include "ingest/scan.h"

#include <errno.h>
#include <unistd.h>

// `known` holds the keys of the names in `text`.
static void add_class(GString *text, GHashTable *known, const char *name)
{
    if (!g_hash_table_add(known, class_name_key(name)))
        return;
    const bool line_is_open = text->len && text->str[text->len - 1] != '\n';
    g_string_append_printf(text, "%s%s\n", line_is_open ? "\n" : "", name);
}

// A list that is there only grows, since a person may have added to it.
static bool write_class_list(const Prelabelling *job, const char *file, Error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_file_test(file, G_FILE_TEST_EXISTS)) {
        g_autoptr(GBytes) bytes = file_read(file, MAX_LABEL_BYTES, error);
        if (!bytes)
            return false;
        g_string_append_len(text, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
        g_auto(GStrv) lines = g_strsplit(text->str, "\n", 0);
        for (char **line = lines; *line; line++)
            g_hash_table_add(known, class_name_key(*line));
    }
    const size_t before = text->len;
    for (int i = 0; i < job->dataset->class_count; i++)
        add_class(text, known, job->dataset->classes[i]);
    for (char **name = job->classes; *name; name++)
        add_class(text, known, *name);
    for (guint i = 0; i < job->drafts->len; i++)
        add_class(text, known, *g_array_index(job->drafts, Draft, i).classes);
    return text->len == before || file_write(file, text->str, text->len, error);
}

// The link is relative, so that the dataset's folder can move.
static bool link_file(const char *file, const char *folder, const char *name, Error *error)
{
    g_autofree char *link = path_join(folder, name);
    g_autofree char *parent = g_path_get_dirname(file);
    g_autofree char *from = realpath(folder, NULL), *to = realpath(parent, NULL);
    g_autofree char *way = from && to ? path_relative(to, from) : NULL;
    g_autofree char *target = way ? path_join(way, path_name(file)) : NULL;
    return (target && symlink(target, link) == 0) || fail(error, "%s: %s", link, g_strerror(errno));
}

// LabelImg opens whole folders. It saves in place, and so through a link. The folder is always a
// new one, since LabelImg may be open on an earlier one.
static char *link_drafts(const Prelabelling *job, const GPtrArray *drafts, Error *error)
{
    g_autofree char *folder = NULL;
    for (int number = MAX(job->round, 1); !folder || g_file_test(folder, G_FILE_TEST_EXISTS);
         number++) {
        g_autofree char *name =
            g_strdup_printf(PICKS_FOLDER "/%s%d", job->round ? "" : "upper-", number);
        g_free(folder);
        folder = db_file_path(job->db, name);
    }
    if (!scan_mark_output(folder, error))
        return NULL;
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < drafts->len; i++) {
        const Draft *draft = drafts->pdata[i];
        g_autofree char *own = path_stem(draft->photo->path);
        g_autofree char *stem = name_claim(stems, own);
        g_autofree char *photo = g_strconcat(stem, ".", path_extension(draft->photo->path), NULL);
        g_autofree char *labels = g_strconcat(stem, ".xml", NULL);
        if (!link_file(draft->photo->file, folder, photo, error) ||
            !link_file(draft->file, folder, labels, error))
            return NULL;
    }
    return g_steal_pointer(&folder);
}

// The folder to save in is always given, since LabelImg would remember an earlier one.
static char *command_line(const char *photos, const char *classes, const char *labels)
{
    GString *line = g_string_new("labelImg");
    for (const char **word = (const char *[]){photos, classes, labels, NULL}; *word; word++) {
        g_autofree char *quoted = shell_word(*word);
        g_string_append_printf(line, " %s%s", **word == '-' ? "./" : "", quoted);
    }
    return g_string_free(line, FALSE);
}

// The folders that have photos in sub-folders. Opened on one, LabelImg would show those with the
// upper folder's label files, and save over them.
static GHashTable *upper_folders(const Dataset *dataset)
{
    GHashTable *upper = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < dataset->photo_count; i++) {
        g_autofree char *folder = g_path_get_dirname(dataset->photos[i].path);
        for (bool is_new = dataset->photos[i].state != STATE_MISSING;
             is_new && !g_str_equal(folder, ".") && !g_str_equal(path_name(folder), "..");) {
            char *parent = g_path_get_dirname(folder);
            g_free(folder);
            folder = g_strdup(parent);
            is_new = g_hash_table_add(upper, parent);
        }
    }
    return upper;
}

static bool needs_links(const Prelabelling *job, const Draft *draft, GHashTable *upper)
{
    g_autofree char *folder = g_path_get_dirname(draft->photo->path);
    return job->round || g_hash_table_contains(upper, folder);
}

static void note_heic(const Prelabelling *job, Progress *progress)
{
    int count = 0;
    for (guint i = 0; i < job->drafts->len; i++) {
        const char *path = g_array_index(job->drafts, Draft, i).photo->path;
        g_autofree char *extension = g_ascii_strdown(path_extension(path), -1);
        count += g_strv_contains((const char *[]){"heic", "heif", "hif", NULL}, extension);
    }
    if (count)
        progress_note(progress, "HEIC photos, which `cit-review` opens but LabelImg does not: %d.",
                      count);
}

GPtrArray *labelimg_prepare(const Prelabelling *job, const char *out, Progress *progress,
                            Error *error)
{
    g_autofree char *classes = path_join(out ? out : db_folder(job->db), LABELIMG_CLASS_LIST);
    if (!write_class_list(job, classes, error))
        return NULL;
    note_heic(job, progress);
    g_autoptr(GHashTable) upper = upper_folders(job->dataset);
    g_autoptr(GPtrArray) to_link = g_ptr_array_new();
    for (guint i = 0; i < job->drafts->len; i++)
        if (needs_links(job, &g_array_index(job->drafts, Draft, i), upper))
            g_ptr_array_add(to_link, &g_array_index(job->drafts, Draft, i));
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    Error cause;
    g_autofree char *links = to_link->len ? link_drafts(job, to_link, &cause) : NULL;
    if (links)
        g_ptr_array_add(lines, command_line(links, classes, links));
    else if (to_link->len)
        progress_note(progress,
                      "No folder of links could be made, so in LabelImg save only photos that lie "
                      "directly in the folder opened. %s",
                      cause.message);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < job->drafts->len; i++) {
        const Draft *draft = &g_array_index(job->drafts, Draft, i);
        if (links && needs_links(job, draft, upper))
            continue;
        g_autofree char *photos = g_path_get_dirname(draft->photo->file);
        g_autofree char *labels = g_path_get_dirname(draft->file);
        g_autofree char *line = command_line(photos, classes, labels);
        if (g_hash_table_add(seen, g_strdup(line)))
            g_ptr_array_add(lines, g_steal_pointer(&line));
    }
    return lines;
}
