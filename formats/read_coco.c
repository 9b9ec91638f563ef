// A COCO annotation file. Jansson parses one record at a time: the tree of a whole file would take
// ten times the file's size in memory.
#include "formats/label_values.h"
#include "formats/marker.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *start, *at, *end;
    Error *error;
    // By id. The sections come in any order, so a box holds its category's id until the end.
    GHashTable *images, *categories;
    GPtrArray *listed; // the images that the "images" section has named, in its order
} Reader;

static void image_free(void *pointer)
{
    ListedImage *image = pointer;
    g_free(image->path);
    labels_free(image->labels);
    g_free(image->fault);
    g_free(image);
}

static void distrust(ListedImage *image, const Error *cause)
{
    g_clear_pointer(&image->labels, labels_free);
    image->fault = g_strdup(cause->message);
}

// A number, string or truth value as text, in `buffer` if need be; otherwise "".
static const char *text_of(const json_t *value, char buffer[static 32])
{
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_integer(value))
        g_snprintf(buffer, 32, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        g_ascii_formatd(buffer, 32, "%.15g", json_real_value(value));
    else
        return json_is_boolean(value) ? (json_is_true(value) ? "1" : "0") : "";
    return buffer;
}

static double number_of(const json_t *value)
{
    return json_is_number(value)   ? json_number_value(value)
           : json_is_string(value) ? label_number(json_string_value(value))
                                   : NAN;
}

static ListedImage *image_with_id(Reader *reader, const json_t *value)
{
    char buffer[32];
    const char *id = text_of(value, buffer);
    ListedImage *image = g_hash_table_lookup(reader->images, id);
    if (!image) {
        image = g_new0(ListedImage, 1);
        image->labels = labels_new();
        g_hash_table_insert(reader->images, g_strdup(id), image);
    }
    return image;
}

static bool take_image(Reader *reader, json_t *record)
{
    const char *path = json_string_value(json_object_get(record, "file_name"));
    ListedImage *image = image_with_id(reader, json_object_get(record, "id"));
    if (!path || image->path)
        return fail(reader->error,
                    "image %u needs a \"file_name\" and an \"id\" of its own; export it again",
                    reader->listed->len + 1);
    image->path = g_strdelimit(g_strdup(path), "\\", '/');
    g_ptr_array_add(reader->listed, image);
    if (image->labels) {
        image->labels->width = fmax(number_of(json_object_get(record, "width")), 0);
        image->labels->height = fmax(number_of(json_object_get(record, "height")), 0);
        image->labels->file_name = g_path_get_basename(image->path);
    }
    json_t *marker = json_object_get(record, "prelabel");
    Error cause;
    if (image->labels && marker && !take_marker(image->labels, marker, &cause))
        distrust(image, &cause);
    return true;
}

static bool take_category(Reader *reader, json_t *record)
{
    char id_buffer[32], name_buffer[32];
    const char *id = text_of(json_object_get(record, "id"), id_buffer);
    const char *name =
        label_class_name(text_of(json_object_get(record, "name"), name_buffer), reader->error);
    return name && (g_hash_table_insert(reader->categories, g_strdup(id), (char *)name) ||
                    fail(reader->error, "two categories have the id %s; export it again", id));
}

static void take_attributes(json_t *object, LabelBox *box, Labels *labels)
{
    char buffer[32];
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!g_str_has_suffix(json_object_iter_key(at), "id"))
            label_box_set(box, json_object_iter_key(at),
                          text_of(json_object_iter_value(at), buffer), labels);
}

static bool add_box(Labels *labels, json_t *record, Error *error)
{
    char buffer[32];
    const json_t *bbox = json_object_get(record, "bbox");
    const double x = number_of(json_array_get(bbox, 0)), y = number_of(json_array_get(bbox, 1));
    LabelBox box = label_box_blank();
    box.box =
        (Box){x, y, x + number_of(json_array_get(bbox, 2)), y + number_of(json_array_get(bbox, 3))};
    if (json_array_size(bbox) != 4 || !isfinite(box_area(box.box)))
        return fail(error, "annotation %s needs a \"bbox\" of [x, y, width, height]; correct it",
                    text_of(json_object_get(record, "id"), buffer));
    box.class_number = g_intern_string(text_of(json_object_get(record, "category_id"), buffer));
    box.class_name = box.class_number; // until the categories are known
    take_attributes(record, &box, labels);
    take_attributes(json_object_get(record, "attributes"), &box, labels);
    return labels_add(labels, &box, error);
}

static bool take_annotation(Reader *reader, json_t *record)
{
    ListedImage *image = image_with_id(reader, json_object_get(record, "image_id"));
    Error cause;
    if (image->labels && !add_box(image->labels, record, &cause))
        distrust(image, &cause);
    return true;
}

static bool take_record(Reader *reader, const char *section, json_t *record)
{
    if (g_str_equal(section, "images"))
        return take_image(reader, record);
    if (g_str_equal(section, "annotations"))
        return take_annotation(reader, record);
    return !g_str_equal(section, "categories") || take_category(reader, record);
}

static bool fail_here(Reader *reader, const char *cause)
{
    return fail(reader->error, "damaged JSON near byte %td (%s); export it again",
                reader->at - reader->start, cause);
}

static bool accept(Reader *reader, char mark)
{
    while (reader->at < reader->end && g_ascii_isspace(*reader->at))
        reader->at++;
    const bool there = reader->at < reader->end && *reader->at == mark;
    reader->at += there;
    return there;
}

static bool expect(Reader *reader, char mark)
{
    return accept(reader, mark) || fail_here(reader, (char[]){'n', 'o', ' ', mark, '\0'});
}

static json_t *next_value(Reader *reader)
{
    json_error_t status;
    json_t *value = json_loadb(reader->at, (size_t)(reader->end - reader->at),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &status);
    reader->at += status.position;
    if (!value)
        fail_here(reader, status.text);
    return value;
}

static bool read_section(Reader *reader)
{
    json_auto_t *key = next_value(reader);
    if (!key || !expect(reader, ':'))
        return false;
    if (!json_is_string(key) || !accept(reader, '[')) {
        json_auto_t *ignored = next_value(reader);
        return ignored != NULL;
    }
    if (accept(reader, ']'))
        return true;
    do {
        json_auto_t *record = next_value(reader);
        if (!record || !take_record(reader, json_string_value(key), record))
            return false;
    } while (accept(reader, ','));
    return expect(reader, ']');
}

static void name_classes(const Reader *reader, ListedImage *image)
{
    for (guint i = 0; image->labels && i < image->labels->boxes->len; i++) {
        LabelBox *box = &g_array_index(image->labels->boxes, LabelBox, i);
        const char *id = box->class_number;
        box->class_name = g_hash_table_lookup(reader->categories, id);
        if (!box->class_name) {
            Error cause;
            error_set(&cause, ERROR_FAILURE, "category '%s' is not in \"categories\"; add it", id);
            distrust(image, &cause);
        }
    }
}

static bool read_file(Reader *reader)
{
    do {
        if (!read_section(reader))
            return false;
    } while (accept(reader, ','));
    if (!expect(reader, '}'))
        return false;
    // Such boxes belong to some photo, which would be learnt without them.
    if (g_hash_table_size(reader->images) != reader->listed->len)
        return fail(reader->error, "some annotations have an \"image_id\" that is not in "
                                   "\"images\"; export it again");
    for (guint i = 0; i < reader->listed->len; i++)
        name_classes(reader, reader->listed->pdata[i]);
    return true;
}

static bool mentions(const Reader *reader, const char *key)
{
    return memmem(reader->start, (size_t)(reader->end - reader->start), key, strlen(key)) != NULL;
}

static gboolean forget_key(void *key, void *image, void *unused)
{
    (void)image, (void)unused;
    g_free(key);
    return TRUE;
}

GPtrArray *read_coco(GBytes *file, Error *error)
{
    size_t size = 0;
    const char *text = label_text(file, &size);
    g_autoptr(GHashTable) images =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, image_free);
    g_autoptr(GHashTable) categories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    Reader reader = {text, text, text + size, error, images, categories, listed};
    if (!accept(&reader, '{') ||
        !(mentions(&reader, "\"file_name\"") || mentions(&reader, "\"image_id\"")))
        return g_steal_pointer(&listed);
    if (!read_file(&reader))
        return NULL;
    // A bare list of images, as for a test set, does not say that they hold no fruit.
    if (!mentions(&reader, "\"annotations\""))
        return g_ptr_array_new();
    g_hash_table_foreach_steal(images, forget_key, NULL);
    g_ptr_array_set_free_func(listed, image_free);
    return g_steal_pointer(&listed);
}
