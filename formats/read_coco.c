// A COCO annotation file. Jansson parses one record at a time: the tree of a whole file would take
// ten times the file's size in memory.
#include "formats/class_name.h"
#include "formats/label_json.h"
#include "formats/label_values.h"
#include "formats/marker.h"
#include "formats/shapes.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *start, *at, *end;
    Error *error;
    // By id. The sections come in any order, so a box holds its category's id until the end.
    GHashTable *images, *categories;
    GPtrArray *listed; // the images that the "images" section has named, in its order
    bool from_label_studio;
    bool any_single; // an annotation is no mask with iscrowd
} Reader;

static ListedImage *image_with_id(Reader *reader, const json_t *value)
{
    char buffer[JSON_LABEL_TEXT_BYTES];
    const char *id = json_label_text(value, buffer);
    ListedImage *image = g_hash_table_lookup(reader->images, id);
    if (!image) {
        image = listed_image_new();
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
    listed_image_name(image, path, json_label_number(json_object_get(record, "width")),
                      json_label_number(json_object_get(record, "height")));
    g_ptr_array_add(reader->listed, image);
    json_t *marker = json_object_get(record, "prelabel");
    Error cause;
    if (image->labels && marker && !take_marker(image->labels, marker, &cause))
        listed_image_distrust(image, &cause);
    return true;
}

static bool take_category(Reader *reader, json_t *record)
{
    char id_buffer[JSON_LABEL_TEXT_BYTES], name_buffer[JSON_LABEL_TEXT_BYTES];
    const char *id = json_label_text(json_object_get(record, "id"), id_buffer);
    const char *name = label_class_name(
        json_label_text(json_object_get(record, "name"), name_buffer), reader->error);
    return name && (g_hash_table_insert(reader->categories, g_strdup(id), (char *)name) ||
                    fail(reader->error, "two categories have the id %s; export it again", id));
}

// Around all the polygons of a segmentation.
static Box box_of_polygons(const json_t *polygons)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < json_array_size(polygons); i++) {
        const json_t *polygon = json_array_get(polygons, i);
        for (size_t n = 0; n < json_array_size(polygon) / 2 * 2; n++)
            g_array_append_vals(numbers, &(double){json_label_number(json_array_get(polygon, n))},
                                1);
    }
    return box_around_points((const double *)numbers->data, numbers->len / 2);
}

static Box box_of(const json_t *record, const json_t *segmentation)
{
    const json_t *bbox = json_object_get(record, "bbox");
    if (json_array_size(bbox) != 4)
        return box_of_polygons(segmentation);
    const double x = json_label_number(json_array_get(bbox, 0)),
                 y = json_label_number(json_array_get(bbox, 1));
    const Box box = {x, y, x + json_label_number(json_array_get(bbox, 2)),
                     y + json_label_number(json_array_get(bbox, 3))};
    // CVAT gives the box as it was before it was turned. An outline's box is around it already.
    const double degrees =
        json_label_number(json_object_get(json_object_get(record, "attributes"), "rotation"));
    const bool outlined = json_is_object(segmentation) || json_array_size(segmentation);
    return outlined || isnan(degrees) ? box : box_around_turned_box(box, degrees);
}

// COCO keeps run-length masks for crowds, so tools that export a single fruit's mask set iscrowd.
// CVAT's show by their attributes; the others are settled when the whole file is read.
static ShapeKind take_shape_kind(json_t *record, const json_t *segmentation)
{
    if (!json_is_object(segmentation))
        return json_array_size(segmentation) ? SHAPE_OUTLINE : SHAPE_BOX;
    const json_t *flag = json_object_get(record, "iscrowd");
    const bool crowd = json_is_true(flag) || json_label_number(flag) == 1;
    json_object_del(record, "iscrowd");
    return crowd && !json_object_get(record, "attributes") ? SHAPE_CROWD : SHAPE_OUTLINE;
}

// cit writes a region once for each category, one after another.
static bool add_region(Labels *labels, LabelBox region, Error *error)
{
    const guint count = labels->boxes->len;
    const LabelBox *last = count ? &g_array_index(labels->boxes, LabelBox, count - 1) : NULL;
    region.class_name = g_intern_static_string(IGNORE_CLASS);
    region.difficult = true;
    return (last && !last->class_number && box_iou(last->box, region.box) == 1) ||
           labels_add(labels, &region, error);
}

static bool add_box(Reader *reader, Labels *labels, json_t *record, Error *error)
{
    char buffer[JSON_LABEL_TEXT_BYTES];
    const json_t *segmentation = json_object_get(record, "segmentation");
    LabelBox box = label_box_blank();
    box.box = box_of(record, segmentation);
    if (!box_is_finite(box.box))
        return fail(error, "annotation %s needs a \"bbox\" of [x, y, width, height]; correct it",
                    json_label_text(json_object_get(record, "id"), buffer));
    if (json_object_get(record, COCO_REGION_KEY))
        return add_region(labels, box, error);
    box.shape = take_shape_kind(record, segmentation);
    reader->any_single |= box.shape != SHAPE_CROWD;
    box.class_number =
        g_intern_string(json_label_text(json_object_get(record, "category_id"), buffer));
    box.class_name = box.class_number; // until the categories are known
    json_take_attributes(record, &box, labels);
    json_take_attributes(json_object_get(record, "attributes"), &box, labels);
    return labels_add(labels, &box, error);
}

static bool take_annotation(Reader *reader, json_t *record)
{
    ListedImage *image = image_with_id(reader, json_object_get(record, "image_id"));
    Error cause;
    if (image->labels && !add_box(reader, image->labels, record, &cause))
        listed_image_distrust(image, &cause);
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
        json_auto_t *value = next_value(reader);
        const char *tool = json_string_value(json_object_get(value, "contributor"));
        reader->from_label_studio |= g_strcmp0(tool, "Label Studio") == 0;
        return value != NULL;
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

// Adds what only the whole file shows.
static void finish_image(const Reader *reader, ListedImage *image)
{
    if (image->labels)
        image->labels->drawn_upright = reader->from_label_studio;
    for (guint i = 0; image->labels && i < image->labels->boxes->len; i++) {
        LabelBox *box = &g_array_index(image->labels->boxes, LabelBox, i);
        box->difficult |= box->shape == SHAPE_CROWD && reader->any_single;
        const char *id = box->class_number;
        if (!id) { // a region, which a pre-label's marker numbers after the last category
            g_autofree char *next =
                g_strdup_printf("%u", g_hash_table_size(reader->categories) + 1);
            box->class_number = g_intern_string(next);
            continue;
        }
        box->class_name = g_hash_table_lookup(reader->categories, id);
        if (!box->class_name) {
            Error cause;
            error_set(&cause, ERROR_FAILURE, "category '%s' is not in \"categories\"; add it", id);
            listed_image_distrust(image, &cause);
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
        finish_image(reader, reader->listed->pdata[i]);
    listed_images_settle_detections(reader->listed);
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
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, listed_image_free);
    g_autoptr(GHashTable) categories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    Reader reader = {.start = text,
                     .at = text,
                     .end = text + size,
                     .error = error,
                     .images = images,
                     .categories = categories,
                     .listed = listed};
    if (!accept(&reader, '{') ||
        !(mentions(&reader, "\"file_name\"") || mentions(&reader, "\"image_id\"")))
        return g_steal_pointer(&listed);
    if (!read_file(&reader))
        return NULL;
    // A bare list of images, as for a test set, does not say that they hold no fruit.
    if (!mentions(&reader, "\"annotations\""))
        return g_ptr_array_new();
    g_hash_table_foreach_steal(images, forget_key, NULL);
    g_ptr_array_set_free_func(listed, listed_image_free);
    return g_steal_pointer(&listed);
}
