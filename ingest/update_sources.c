// Lists and reads the sources of labels: each photo's own file, and the images of files that list
// many.
#include "base/digest.h"
#include "base/paths.h"
#include "formats/csv.h"
#include "formats/marker.h"
#include "ingest/class_lists.h"
#include "ingest/pairing.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Update *update;
    GHashTable *stems;       // of the photos
    GHashTable *label_paths; // of the files that labelled a photo at the last refresh
    ClassLists *class_lists;
    char *voc_folder;           // of the last XML file, if that was VOC
    GPtrArray *fraction_tables; // the ScannedFiles that were left to cit-tag
} Finder;

static void add_yolo_file(Update *update, const ScannedFile *file, ClassList list)
{
    LabelSource source = {.file = file,
                          .format = LABELS_YOLO,
                          .stamp = stamp_of_both(file->stamp, list.stamp),
                          .classes = list};
    g_array_append_val(update->sources, source);
}

// Empty if the file cannot be read, which reading it whole then reports.
static GBytes *read_start(const Update *update, const ScannedFile *file)
{
    g_autofree char *path = db_file_path(update->db, file->path);
    char start[LABEL_START_BYTES];
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return g_bytes_new(NULL, 0);
    const ssize_t size = read(descriptor, start, sizeof start);
    close(descriptor);
    return g_bytes_new(start, (gsize)MAX(size, 0));
}

static bool stem_is_shared(const Finder *finder, const ScannedFile *file)
{
    g_autofree char *stem = pairing_stem(file->path);
    return g_hash_table_contains(finder->stems, stem);
}

static bool is_given_as_labels(const Update *update, const ScannedFile *file)
{
    for (guint i = 0; i < update->roots->len; i++) {
        const Root *root = &g_array_index(update->roots, Root, i);
        if (root->labels_only && g_str_equal(root->path, file->path))
            return true;
    }
    return false;
}

static GPtrArray *read_listing(const Finder *finder, const ScannedFile *file, LabelFormat format,
                               GBytes *bytes, Error *error)
{
    if (format == LABELS_CSV) {
        g_autofree char *own = stem_is_shared(finder, file) ? path_stem(file->path) : NULL;
        return read_box_table(bytes, own, error);
    }
    return format == LABELS_CVAT ? read_cvat(bytes, error) : read_coco(bytes, error);
}

// A table may name its photos without their extension, and with a dot in what is left.
static const char *with_extension(Update *update, const char *path)
{
    if (file_kind(path) == FILE_PHOTO || file_kind(path) == FILE_OTHER_PICTURE)
        return path;
    g_autofree char *whole = g_strconcat(path, ".jpg", NULL);
    return g_string_chunk_insert(update->scan.paths, whole);
}

// CreateML and Label Studio have JSON of their own, and so has the VGG Image Annotator.
static void name_unread_json(Update *update, const ScannedFile *file, GBytes *bytes)
{
    const char *text = g_bytes_get_data(bytes, NULL);
    const size_t size = g_bytes_get_size(bytes);
    if (size == 0)
        update_remark(update, file->path, true, "the file is empty; export it again, or remove it");
    for (const char *const *key =
             (const char *[]){"\"shapes\"", "\"annotations\"", "\"shape_attributes\"", NULL};
         size && *key; key++)
        if (memmem(text, size, *key, strlen(*key))) {
            update_remark(
                update, file->path, true,
                "labels of a kind that cit does not read; export them as VOC, YOLO or COCO");
            return;
        }
}

static void add_listed_images(const Finder *finder, const ScannedFile *file, LabelFormat format)
{
    Update *update = finder->update;
    Error error;
    const size_t limit = format == LABELS_CSV ? MAX_TABLE_BYTES : MAX_LISTING_BYTES;
    g_autoptr(GBytes) bytes = update_read_file(update, file->path, limit, &error);
    GPtrArray *images = bytes ? read_listing(finder, file, format, bytes, &error) : NULL;
    if (!images) {
        update_remark(update, file->path, true, "%s", error.message);
        return;
    }
    g_ptr_array_add(update->lists, images);
    // Tables are often made from the label files, and not kept up to date.
    const bool is_last_resort = format == LABELS_CSV && !is_given_as_labels(update, file);
    for (guint i = 0; i < images->len; i++) {
        const ListedImage *image = images->pdata[i];
        const LabelSource source = {.file = file,
                                    .format = format,
                                    .listed = image,
                                    .listed_path = with_extension(update, image->path),
                                    .stamp = file->stamp ? digest_number(file->stamp, i) : 0,
                                    .is_last_resort = is_last_resort};
        g_array_append_val(update->sources, source);
    }
    if (format == LABELS_COCO && !images->len)
        name_unread_json(update, file, bytes);
    else if (!images->len)
        update_remark(update, file->path, true, "it lists no photo; export it again, or remove it");
}

static void add_table(const Finder *finder, const ScannedFile *file)
{
    g_autoptr(GBytes) start = read_start(finder->update, file);
    const BoxTableKind kind = box_table_kind(start);
    if (kind == BOX_TABLE_PLAIN || is_given_as_labels(finder->update, file))
        add_listed_images(finder, file, LABELS_CSV);
    else if (kind == BOX_TABLE_WITH_FRACTIONS)
        g_ptr_array_add(finder->fraction_tables, (void *)file);
    else if (g_bytes_get_size(start) == 0)
        update_remark(finder->update, file->path,
                      stem_is_shared(finder, file) ||
                          g_hash_table_contains(finder->label_paths, file->path),
                      "the file is empty or cannot be read; export it again, or remove it");
}

// Opening each of thousands of VOC files would slow every refresh, so one that has a photo's name
// is taken to be like the one before it in its folder.
static LabelFormat format_of(Finder *finder, const ScannedFile *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    const bool xml = file->kind == FILE_XML;
    if (xml && g_strcmp0(folder, finder->voc_folder) == 0 && stem_is_shared(finder, file))
        return LABELS_VOC;
    g_autoptr(GBytes) start = read_start(finder->update, file);
    if (xml && g_bytes_get_size(start) == 0 && !stem_is_shared(finder, file))
        return LABELS_CVAT; // whose photos then hear that it is empty or cannot be read
    const LabelFormat format = label_format_of(file->kind, start);
    if (xml) {
        g_free(finder->voc_folder);
        finder->voc_folder = format == LABELS_VOC ? g_steal_pointer(&folder) : NULL;
    }
    return format;
}

static void add_xml_or_json(Finder *finder, const ScannedFile *file)
{
    const LabelSource source = {file, format_of(finder, file), .stamp = file->stamp};
    if (label_format_lists_photos(source.format))
        add_listed_images(finder, file, source.format);
    else
        g_array_append_val(finder->update->sources, source);
}

static void add_file(Finder *finder, const ScannedFile *file)
{
    Update *update = finder->update;
    const guint sources = update->sources->len, remarks = update->scan.remarks->len;
    if (file->kind == FILE_XML || file->kind == FILE_JSON)
        add_xml_or_json(finder, file);
    else if (file->kind == FILE_YOLO)
        add_yolo_file(update, file, class_lists_nearest(finder->class_lists, file->path));
    else if (file->kind == FILE_CSV)
        add_table(finder, file);
    const bool passed_over =
        sources == update->sources->len && remarks == update->scan.remarks->len;
    if (passed_over && g_hash_table_contains(finder->label_paths, file->path))
        update_remark(update, file->path, true,
                      "it labelled photos before, and no longer does; restore it, or remove it. "
                      "If it is a table of boxes, name it with `cit-ingest --labels`");
}

static GHashTable *label_paths_of(const GPtrArray *records)
{
    GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < records->len; i++) {
        const PhotoRecord *record = records->pdata[i];
        if (record->label_path && !record->missing)
            g_hash_table_add(paths, record->label_path);
    }
    return paths;
}

void update_find_sources(Update *update)
{
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < update->found_count; i++)
        g_hash_table_add(stems, pairing_stem(update->found[i].file->path));
    g_autoptr(ClassLists) class_lists = class_lists_new(update, stems);
    g_autoptr(GPtrArray) fraction_tables = g_ptr_array_new();
    g_autoptr(GHashTable) label_paths = label_paths_of(update->records);
    Finder finder = {.update = update,
                     .stems = stems,
                     .label_paths = label_paths,
                     .class_lists = class_lists,
                     .fraction_tables = fraction_tables};
    for (guint i = 0; i < update->scan.files->len; i++)
        add_file(&finder, &g_array_index(update->scan.files, ScannedFile, i));
    g_free(finder.voc_folder);
    for (guint i = 0; i < fraction_tables->len && !update->sources->len; i++)
        update_remark(
            update, ((const ScannedFile *)fraction_tables->pdata[i])->path, false,
            "not used: a table of hidden fractions may list only some of the fruit; if this "
            "one lists them all, name it with `cit-ingest --labels`");
}

static Labels *read_marked_yolo(const LabelSource *source, GBytes *text, Error *error)
{
    Labels *labels =
        read_yolo(text, source->classes.names, source->classes.keypoint_numbers, error);
    if (labels)
        take_marker_decimals(labels, text);
    return labels;
}

Labels *update_read_labels(Update *update, const LabelSource *source, GBytes **bytes, Error *error)
{
    *bytes = NULL;
    const char *fault = source->listed ? source->listed->fault : source->classes.fault;
    if (!fault)
        fault = source->list_fault;
    if (fault) {
        error_set(error, ERROR_FAILURE, "%s", fault);
        return NULL;
    }
    if (source->listed)
        return labels_copy(source->listed->labels);
    if (source->format == LABELS_LABELME) {
        g_autoptr(GBytes) whole =
            update_read_file(update, source->file->path, MAX_LISTING_BYTES, error);
        *bytes = whole ? labelme_without_photo(whole) : NULL;
        return whole ? read_labelme(*bytes, error) : NULL;
    }
    *bytes = update_read_file(update, source->file->path, MAX_LABEL_BYTES, error);
    if (!*bytes)
        return NULL;
    if (source->format == LABELS_YOLO)
        return read_marked_yolo(source, *bytes, error);
    Labels *labels = read_voc(*bytes, error);
    g_autofree char *file = db_file_path(update->db, source->file->path);
    if (labels)
        take_marker_attribute(labels, file);
    return labels;
}

Labels *update_peek_labels(Update *update, const LabelSource *source)
{
    g_autoptr(GBytes) bytes = NULL;
    return update_read_labels(update, source, &bytes, &(Error){0});
}

char *source_stem(const LabelSource *source)
{
    return pairing_stem(source_name(source));
}

void update_remark(Update *update, const char *path, bool set_aside, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Remark remark = {0, g_strdup(path), g_strdup_vprintf(format, arguments), set_aside};
    va_end(arguments);
    g_array_append_val(update->scan.remarks, remark);
}
