// Lists and reads the sources of labels: VOC and YOLO files, and the images of COCO files.
#include "base/digest.h"
#include "base/paths.h"
#include "formats/marker.h"
#include "formats/prelabel.h"
#include "ingest/pairing.h"
#include "ingest/update.h"

// The class names that hold in a folder and those under it.
typedef struct {
    const GPtrArray *names;
    const char *fault;
    uint64_t stamp;
} ClassList;

static GPtrArray *read_names(Update *update, const ScannedFile *file, Error *error)
{
    g_autoptr(GBytes) bytes = update_read_file(update, file->path, MAX_LABEL_BYTES, error);
    return bytes ? read_class_names(bytes, file->kind == FILE_YAML, error) : NULL;
}

static void add_class_list(Update *update, const ScannedFile *file, GHashTable *by_folder)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    const ClassList *other = g_hash_table_lookup(by_folder, folder);
    if (other && other->names)
        return;
    Error error;
    GPtrArray *names = read_names(update, file, &error);
    ClassList list = {.names = names, .stamp = file->stamp};
    if (names) {
        g_ptr_array_add(update->lists, names);
    } else {
        g_autofree char *fault =
            g_strdup_printf("its class names, %s: %s", file->path, error.message);
        list.fault = g_string_chunk_insert(update->scan.paths, fault);
    }
    if (!names || names->len)
        g_hash_table_insert(by_folder, g_steal_pointer(&folder), g_memdup2(&list, sizeof list));
}

static ClassList nearest_class_list(GHashTable *by_folder, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const ClassList *list = g_hash_table_lookup(by_folder, folder);
    if (list || g_str_equal(folder, ".") || g_str_equal(path_name(folder), ".."))
        return list ? *list : (ClassList){.stamp = 1};
    return nearest_class_list(by_folder, folder);
}

static uint64_t stamp_of_both(uint64_t a, uint64_t b)
{
    return a && b ? digest_number(a, b) : 0;
}

static void add_yolo_file(Update *update, const ScannedFile *file, ClassList list)
{
    g_autofree char *marker = g_strdup_printf(
        "%.*s" MARKER_EXTENSION, (int)(path_extension(file->path) - file->path), file->path);
    LabelSource source = {.file = file,
                          .stamp = stamp_of_both(file->stamp, list.stamp),
                          .class_names = list.names,
                          .class_names_fault = list.fault,
                          .marker = scan_find(&update->scan, marker)};
    if (source.marker)
        source.stamp = stamp_of_both(source.stamp, source.marker->stamp);
    g_array_append_val(update->sources, source);
}

static void add_listed_images(Update *update, const ScannedFile *file)
{
    Error error;
    g_autoptr(GBytes) bytes = update_read_file(update, file->path, MAX_LISTING_BYTES, &error);
    GPtrArray *images = bytes ? read_coco(bytes, &error) : NULL;
    if (!images) {
        update_remark(update, file->path, true, "%s", error.message);
        return;
    }
    g_ptr_array_add(update->lists, images);
    for (guint i = 0; i < images->len; i++) {
        const ListedImage *image = images->pdata[i];
        const LabelSource source = {.file = file,
                                    .listed = image,
                                    .stamp = file->stamp ? digest_number(file->stamp, i) : 0};
        g_array_append_val(update->sources, source);
    }
    if (g_bytes_get_size(bytes) == 0)
        update_remark(update, file->path, true, "the file is empty; export it again, or remove it");
    // LabelMe and CreateML keep a JSON file beside each photo.
    const char *text = g_bytes_get_data(bytes, NULL);
    const gssize size = (gssize)g_bytes_get_size(bytes);
    if (!images->len && size &&
        (g_strstr_len(text, size, "\"shapes\"") || g_strstr_len(text, size, "\"annotations\"")))
        update_remark(update, file->path, true,
                      "labels of a kind that cit does not read; export them as VOC, YOLO or COCO");
}

void update_find_sources(Update *update)
{
    const ScannedFile *files = (const ScannedFile *)update->scan.files->data;
    const guint count = update->scan.files->len;
    g_autoptr(GHashTable) lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (FileKind kind = FILE_CLASS_LIST; kind <= FILE_YAML; kind++)
        for (guint i = 0; i < count; i++)
            if (files[i].kind == kind)
                add_class_list(update, &files[i], lists);

    for (guint i = 0; i < count; i++)
        if (files[i].kind == FILE_XML)
            g_array_append_vals(update->sources, &(LabelSource){&files[i], .stamp = files[i].stamp},
                                1);
        else if (files[i].kind == FILE_YOLO)
            add_yolo_file(update, &files[i], nearest_class_list(lists, files[i].path));
        else if (files[i].kind == FILE_JSON)
            add_listed_images(update, &files[i]);
}

static bool add_marker(Update *update, const LabelSource *source, Labels *labels, Error *error)
{
    g_autoptr(GBytes) file = update_read_file(update, source->marker->path, MAX_LABEL_BYTES, error);
    return file && read_marker(labels, file, error);
}

static Labels *read_marked_yolo(Update *update, const LabelSource *source, GBytes *text,
                                Error *error)
{
    g_autoptr(Labels) labels = read_yolo(text, source->class_names, error);
    const bool ok = labels && (!source->marker || add_marker(update, source, labels, error));
    return ok ? g_steal_pointer(&labels) : NULL;
}

Labels *update_read_labels(Update *update, const LabelSource *source, GBytes **bytes, Error *error)
{
    *bytes = NULL;
    const char *fault = source->listed ? source->listed->fault : source->class_names_fault;
    if (fault) {
        error_set(error, ERROR_FAILURE, "%s", fault);
        return NULL;
    }
    if (source->listed)
        return labels_copy(source->listed->labels);
    *bytes = update_read_file(update, source->file->path, MAX_LABEL_BYTES, error);
    if (!*bytes)
        return NULL;
    if (source->file->kind == FILE_YOLO)
        return read_marked_yolo(update, source, *bytes, error);
    Labels *labels = read_voc(*bytes, error);
    g_autofree char *file = db_file_path(update->db, source->file->path);
    if (labels)
        prelabel_recall_marker(file, labels);
    return labels;
}

Labels *update_peek_labels(Update *update, const LabelSource *source)
{
    g_autoptr(GBytes) bytes = NULL;
    return update_read_labels(update, source, &bytes, &(Error){0});
}

char *source_stem(const LabelSource *source)
{
    return pairing_stem(source->listed ? source->listed->path : source->file->path);
}

void update_remark(Update *update, const char *path, bool set_aside, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Remark remark = {0, g_strdup(path), g_strdup_vprintf(format, arguments), set_aside};
    va_end(arguments);
    g_array_append_val(update->scan.remarks, remark);
}
