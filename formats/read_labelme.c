// The JSON file that LabelMe, AnyLabeling and X-AnyLabeling keep for each photo.
#include "formats/label_json.h"
#include "formats/label_values.h"
#include "formats/shapes.h"

#include <math.h>
#include <string.h>

GBytes *labelme_without_photo(GBytes *file)
{
    static const char key[] = "\"imageData\"";
    size_t size = 0;
    const char *text = g_bytes_get_data(file, &size);
    const char *value = size ? memmem(text, size, key, strlen(key)) : NULL;
    if (!value)
        return g_bytes_ref(file);
    const char *end = text + size;
    bool is_key = false;
    for (value += strlen(key); value < end && (g_ascii_isspace(*value) || *value == ':'); value++)
        is_key |= *value == ':';
    const bool is_string = is_key && value < end && *value == '"';
    const char *last = is_string ? memchr(value + 1, '"', (size_t)(end - value - 1)) : NULL;
    if (!last)
        return g_bytes_ref(file);
    GString *rest = g_string_append(g_string_new_len(text, value - text), "null");
    return g_string_free_to_bytes(g_string_append_len(rest, last + 1, end - last - 1));
}

static ShapeKind kind_of(const char *type)
{
    static const char *const marks[] = {"point", "points", "line", "linestrip", NULL};
    if (g_strv_contains(marks, type))
        return SHAPE_MARK;
    return g_str_equal(type, "polygon") || g_str_equal(type, "mask") ? SHAPE_OUTLINE : SHAPE_BOX;
}

// A circle is its centre and a point on it. Every other shape lists its corners.
static Box box_of(const char *type, const json_t *points)
{
    const size_t count = json_array_size(points);
    g_autofree double *at = g_new(double, 2 * count + 1);
    for (size_t i = 0; i < 2 * count; i++)
        at[i] = json_label_number(json_array_get(json_array_get(points, i / 2), i % 2));
    if (!g_str_equal(type, "circle"))
        return box_around_points(at, count);
    if (count != 2)
        return box_around_points(NULL, 0);
    const double radius = hypot(at[2] - at[0], at[3] - at[1]);
    return box_around_centre(at[0], at[1], radius, radius);
}

// LabelMe's own detector writes JSON into the description.
static double score_in_description(const json_t *shape)
{
    const char *text = json_string_value(json_object_get(shape, "description"));
    json_auto_t *described = text && *text == '{' ? json_loads(text, 0, NULL) : NULL;
    return json_number_value(json_object_get(described, "score"));
}

static bool add_shape(Labels *labels, json_t *shape, Error *error)
{
    const char *type = json_string_value(json_object_get(shape, "shape_type"));
    type = type ? type : "polygon"; // the only shape of the first LabelMe
    char buffer[JSON_LABEL_TEXT_BYTES];
    LabelBox box = label_box_blank();
    box.class_name =
        label_class_name(json_label_text(json_object_get(shape, "label"), buffer), error);
    if (!box.class_name)
        return false;
    box.box = box_of(type, json_object_get(shape, "points"));
    if (!box_is_finite(box.box))
        return fail(error, "its \"points\" are not those of a %.30s; draw it again", type);
    box.shape = kind_of(type);
    box.group = label_group(json_label_number(json_object_get(shape, "group_id")) + 1);
    box.score = score_in_description(shape);
    json_take_attributes(shape, &box, labels);
    json_take_attributes(json_object_get(shape, "flags"), &box, labels);
    json_take_attributes(json_object_get(shape, "attributes"), &box, labels);
    return labels_add(labels, &box, error);
}

static bool add_shapes(Labels *labels, const json_t *shapes, Error *error)
{
    for (size_t i = 0; i < json_array_size(shapes); i++) {
        if (!add_shape(labels, json_array_get(shapes, i), error)) {
            g_autofree char *where = g_strdup_printf("shape %zu", i + 1);
            error_prefix(error, where);
            return false;
        }
    }
    return labels_settle_shapes(labels, error);
}

Labels *read_labelme(GBytes *file, Error *error)
{
    g_autofree char *text = label_string(file, error);
    if (!text)
        return NULL;
    json_error_t cause;
    json_auto_t *root = json_loads(text, 0, &cause);
    if (!root) {
        error_set(error, ERROR_FAILURE,
                  "line %d: damaged JSON (%s); restore the file, or label the photo again",
                  cause.line, cause.text);
        return NULL;
    }
    g_autoptr(Labels) labels = labels_new();
    const json_t *shapes = json_object_get(root, "shapes");
    labels->foreign = !json_is_array(shapes);
    labels->width = fmax(json_label_number(json_object_get(root, "imageWidth")), 0);
    labels->height = fmax(json_label_number(json_object_get(root, "imageHeight")), 0);
    labels->verified = json_is_true(json_object_get(root, "checked"));
    const char *written = json_string_value(json_object_get(root, "imagePath"));
    if (written) {
        g_autofree char *path = g_strdelimit(g_strdup(written), "\\", '/');
        labels->folder = g_path_get_dirname(path);
        labels->file_name = g_path_get_basename(path);
    }
    return add_shapes(labels, shapes, error) ? g_steal_pointer(&labels) : NULL;
}
