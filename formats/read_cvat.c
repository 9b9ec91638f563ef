// CVAT's own XML. "For images" lists each <image> with its shapes; "for video" lists each <track>
// with its shape in every frame.
#include "formats/label_values.h"
#include "formats/shapes.h"
#include "formats/xml_stream.h"

#include <math.h>

enum { DEPTH_OF_IMAGE = 2, DEPTH_OF_SHAPE, DEPTH_OF_ATTRIBUTE };

typedef struct {
    GPtrArray *images;
    GHashTable *frames;               // a video's images, by path
    double frame_width, frame_height; // a video's
    bool in_frame_size;

    ListedImage *image; // the open <image>, or NULL
    char *track_label;  // the open <track>'s, or NULL
    char *track_subset, *track_group;
    bool track_is_detected;

    ListedImage *owner; // of the open shape; NULL if there is none, or it is passed over
    LabelBox shape;
    char *attribute_name;
} Reader;

static double number_at(XmlAttributes attributes, const char *name)
{
    g_autofree char *text = xml_attribute(attributes, name);
    return label_number(text);
}

// CVAT keeps no score. The source becomes "semi-auto" once a person moves the shape.
static bool is_detected(XmlAttributes attributes)
{
    g_autofree char *source = xml_attribute(attributes, "source");
    return g_str_equal(source, "auto");
}

// A project's export has a folder for each subset.
static char *path_in(const char *subset, const char *name)
{
    return g_strconcat(subset, *subset ? "/" : "", name, NULL);
}

static bool start_image(Reader *reader, XmlAttributes attributes, Error *error)
{
    g_autofree char *name = xml_attribute(attributes, "name");
    g_autofree char *subset = xml_attribute(attributes, "subset"), *path = path_in(subset, name);
    if (!*name)
        return fail(error, "an <image> has no name; export it again");
    reader->image = listed_image_new();
    g_ptr_array_add(reader->images, reader->image);
    listed_image_name(reader->image, path, number_at(attributes, "width"),
                      number_at(attributes, "height"));
    return true;
}

static ListedImage *frame_of(Reader *reader, XmlAttributes attributes)
{
    g_autofree char *name = g_strdup_printf("frame_%06.0f.png", number_at(attributes, "frame"));
    g_autofree char *path = path_in(reader->track_subset, name);
    ListedImage *image = g_hash_table_lookup(reader->frames, path);
    if (!image) {
        image = listed_image_new();
        listed_image_name(image, path, reader->frame_width, reader->frame_height);
        g_ptr_array_add(reader->images, image);
        g_hash_table_insert(reader->frames, g_steal_pointer(&path), image);
    }
    return image;
}

static Box box_of_polygon(XmlAttributes attributes)
{
    g_autofree char *text = xml_attribute(attributes, "points");
    g_auto(GStrv) fields = g_strsplit_set(text, ",;", -1);
    const guint count = g_strv_length(fields);
    g_autofree double *points = g_new(double, count + 1);
    for (guint i = 0; i < count; i++)
        points[i] = label_number(fields[i]);
    return box_around_points(points, count % 2 ? 0 : count / 2);
}

// Lines, points, skeletons and cuboids are marks.
static void take_geometry(LabelBox *shape, const char *name, XmlAttributes at)
{
    g_autofree char *rotation = xml_attribute(at, "rotation");
    const double degrees = *rotation ? label_number(rotation) : 0;
    if (xml_is(name, "box")) {
        const Box box = {number_at(at, "xtl"), number_at(at, "ytl"), number_at(at, "xbr"),
                         number_at(at, "ybr")};
        shape->box = box_around_turned_box(box, degrees);
    } else if (xml_is(name, "ellipse")) {
        const Box box = box_around_centre(number_at(at, "cx"), number_at(at, "cy"),
                                          number_at(at, "rx"), number_at(at, "ry"));
        shape->box = box_around_turned_ellipse(box, degrees);
    } else if (xml_is(name, "mask")) {
        const double left = number_at(at, "left"), top = number_at(at, "top");
        shape->box = (Box){left, top, left + number_at(at, "width"), top + number_at(at, "height")};
        shape->shape = SHAPE_OUTLINE;
    } else if (xml_is(name, "polygon")) {
        shape->box = box_of_polygon(at);
        shape->shape = SHAPE_OUTLINE;
    } else {
        shape->box = (Box){0};
        shape->shape = SHAPE_MARK;
    }
}

static bool take_shape(Reader *reader, Labels *labels, const char *name, XmlAttributes attributes,
                       Error *error)
{
    g_autofree char *label = xml_attribute(attributes, "label");
    g_autofree char *group = xml_attribute(attributes, "group_id");
    g_autofree char *occluded = xml_attribute(attributes, "occluded");
    LabelBox *shape = &reader->shape;
    *shape = label_box_blank();
    shape->class_name = label_class_name(reader->image ? label : reader->track_label, error);
    shape->group = label_group(label_number(reader->image ? group : reader->track_group));
    label_box_set(shape, "occluded", occluded, labels);
    if (reader->image ? is_detected(attributes) : reader->track_is_detected)
        shape->score = UNKNOWN_SCORE;
    take_geometry(shape, name, attributes);
    if (shape->class_name && !box_is_finite(shape->box))
        return fail(error, "a <%.30s> lacks a coordinate, or has one that is no number; correct it",
                    name);
    return shape->class_name != NULL;
}

static void start_shape(Reader *reader, const char *name, XmlAttributes attributes)
{
    // A tag is about the whole image, and a track that is outside has left the view.
    if (xml_is(name, "tag") || xml_is(name, "attribute") || number_at(attributes, "outside") == 1)
        return;
    ListedImage *image = reader->image ? reader->image : frame_of(reader, attributes);
    Error cause;
    if (!image->labels)
        return;
    if (take_shape(reader, image->labels, name, attributes, &cause))
        reader->owner = image;
    else
        listed_image_distrust(image, &cause);
}

static bool on_start(void *context, int depth, const char *name, XmlAttributes attributes,
                     Error *error)
{
    Reader *reader = context;
    reader->in_frame_size |= xml_is(name, "original_size");
    if (depth == DEPTH_OF_IMAGE && xml_is(name, "image"))
        return start_image(reader, attributes, error);
    if (depth == DEPTH_OF_IMAGE && xml_is(name, "track")) {
        reader->track_label = xml_attribute(attributes, "label");
        reader->track_subset = xml_attribute(attributes, "subset");
        reader->track_group = xml_attribute(attributes, "group_id");
        reader->track_is_detected = is_detected(attributes);
    } else if (depth == DEPTH_OF_SHAPE && (reader->image || reader->track_label)) {
        start_shape(reader, name, attributes);
    } else if (depth == DEPTH_OF_ATTRIBUTE && reader->owner) {
        reader->attribute_name = xml_attribute(attributes, "name");
    }
    return true;
}

static void leave_image_or_track(Reader *reader)
{
    reader->image = NULL;
    g_clear_pointer(&reader->track_label, g_free);
    g_clear_pointer(&reader->track_subset, g_free);
    g_clear_pointer(&reader->track_group, g_free);
}

static bool on_end(void *context, int depth, const char *name, const char *text, Error *error)
{
    (void)error;
    Reader *reader = context;
    if (reader->in_frame_size && (xml_is(name, "width") || xml_is(name, "height")))
        *(xml_is(name, "width") ? &reader->frame_width : &reader->frame_height) =
            label_number(text);
    reader->in_frame_size &= !xml_is(name, "original_size");
    if (depth == DEPTH_OF_ATTRIBUTE && reader->owner) {
        label_box_set(&reader->shape, reader->attribute_name, text, reader->owner->labels);
        g_clear_pointer(&reader->attribute_name, g_free);
    } else if (depth == DEPTH_OF_SHAPE && reader->owner) {
        Error cause;
        if (!labels_add(reader->owner->labels, &reader->shape, &cause))
            listed_image_distrust(reader->owner, &cause);
        reader->owner = NULL;
    } else if (depth == DEPTH_OF_IMAGE) {
        leave_image_or_track(reader);
    }
    return true;
}

GPtrArray *read_cvat(GBytes *file, Error *error)
{
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func(listed_image_free);
    g_autoptr(GHashTable) frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {.images = images, .frames = frames};
    const bool read = xml_stream(file, (XmlHandlers){&reader, on_start, on_end}, error);
    leave_image_or_track(&reader);
    g_free(reader.attribute_name);
    if (!read)
        return NULL;
    for (guint i = 0; i < images->len; i++) {
        ListedImage *image = images->pdata[i];
        Error cause;
        if (image->labels && !labels_settle_shapes(image->labels, &cause))
            listed_image_distrust(image, &cause);
    }
    listed_images_settle_detections(images);
    return g_steal_pointer(&images);
}
