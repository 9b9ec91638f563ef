// Pascal VOC as LabelImg, roLabelImg, CVAT, Roboflow and Label Studio write it. Elements are found
// by name and place, so their order is free and a <name> inside <owner> is no class.
#include "formats/label_values.h"
#include "formats/shapes.h"
#include "formats/xml_stream.h"

#include <math.h>
#include <string.h>

typedef enum {
    IN_OTHER,
    IN_ROOT,
    IN_SIZE,
    IN_OBJECT,
    IN_BOX,
    IN_TURNED_BOX,
    IN_POLYGON,
    IN_ATTRIBUTES,
    IN_ATTRIBUTE,
    IN_MARKER
} Place;

// roLabelImg's <robndbox>. The angle is in radians.
enum { TURNED_VALUES = 5 };
static const char *const TURNED_NAMES[TURNED_VALUES] = {"cx", "cy", "w", "h", "angle"};

// The shapes of the open <object>. Its <bndbox> comes before the others.
typedef struct {
    int boxes;
    double degrees; // by which CVAT has turned the <bndbox>
    double turned[TURNED_VALUES];
    Box polygon;
    bool polygon_damaged;
    bool deleted; // MIT's LabelMe keeps such objects in its files
} Shapes;

typedef struct {
    Labels *labels;
    Error *error;
    Place places[MAX_XML_DEPTH + 1]; // of the open elements, by depth
    LabelBox object;
    Shapes shapes;
    char *attribute_name, *attribute_value;
} Reader;

static Place place_of(Place parent, const char *name)
{
    static const struct {
        const char *name;
        Place parent, place;
    } children[] = {{"size", IN_ROOT, IN_SIZE},
                    {"prelabel", IN_ROOT, IN_MARKER},
                    {"object", IN_ROOT, IN_OBJECT},
                    {"bndbox", IN_OBJECT, IN_BOX},
                    {"robndbox", IN_OBJECT, IN_TURNED_BOX},
                    {"polygon", IN_OBJECT, IN_POLYGON},
                    {"pt", IN_POLYGON, IN_POLYGON},
                    {"attributes", IN_OBJECT, IN_ATTRIBUTES},
                    {"attribute", IN_ATTRIBUTES, IN_ATTRIBUTE}};
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++)
        if (children[i].parent == parent && xml_is(name, children[i].name))
            return children[i].place;
    return IN_OTHER;
}

static bool on_start(void *context, int depth, const char *name, XmlAttributes attributes,
                     Error *error)
{
    Reader *reader = context;
    const Place place = depth > 1 ? place_of(reader->places[depth - 1], name) : IN_ROOT;
    reader->places[depth] = place;
    if (place == IN_ROOT) {
        g_autofree char *verified = xml_attribute(attributes, "verified");
        g_autofree char *in_progress = xml_attribute(attributes, "in-progress");
        reader->labels->verified = g_str_equal(verified, "yes");
        reader->labels->in_progress = g_str_equal(in_progress, "yes");
        reader->labels->foreign = !xml_is(name, "annotation");
    } else if (place == IN_OBJECT) {
        reader->object = label_box_blank();
        reader->shapes =
            (Shapes){.turned = {NAN, NAN, NAN, NAN, NAN}, .polygon = {NAN, NAN, NAN, NAN}};
    } else if (place == IN_BOX) {
        reader->shapes.boxes++;
    } else if (reader->places[2] != IN_OBJECT && xml_is(name, "bndbox")) {
        return fail(error, "a <bndbox> is not in an <object> directly under <annotation>; export "
                           "the labels as Pascal VOC");
    }
    return true;
}

static double *corner_of(Box *box, int index)
{
    return (double *[]){&box->xmin, &box->ymin, &box->xmax, &box->ymax}[index];
}

static bool take_corner(Reader *reader, const char *name, const char *text)
{
    for (int i = 0; i < 4; i++) {
        if (!xml_is(name, CORNER_NAMES[i]))
            continue;
        const double value = label_number(text);
        *corner_of(&reader->object.box, i) = value;
        if (isnan(value))
            return fail(reader->error, "<%s> is '%.30s', not a plain number; correct it", name,
                        text);
    }
    return true;
}

static bool take_size(Reader *reader, const char *name, const char *text)
{
    if (!xml_is(name, "width") && !xml_is(name, "height"))
        return true;
    const double value = text[strspn(text, " \t\r\n")] ? label_number(text) : 0;
    if (!(value >= 0))
        return fail(reader->error, "<%s> is '%.30s', not a size; correct it", name, text);
    *(xml_is(name, "width") ? &reader->labels->width : &reader->labels->height) = value;
    return true;
}

// As <x1> and <y1>, or as <x> and <y> in a <pt>.
static void take_polygon_value(Shapes *shapes, const char *name, const char *text)
{
    const char axis = g_ascii_tolower(*name);
    if ((axis != 'x' && axis != 'y') || name[1 + strspn(name + 1, G_CSET_DIGITS)])
        return;
    const double value = label_number(text);
    double *low = corner_of(&shapes->polygon, axis == 'x' ? 0 : 1);
    double *high = corner_of(&shapes->polygon, axis == 'x' ? 2 : 3);
    *low = fmin(*low, value);
    *high = fmax(*high, value);
    shapes->polygon_damaged |= isnan(value);
}

// For an object without a <bndbox>. NaN if it has no other whole shape.
static Box box_of_other_shape(const Shapes *shapes)
{
    const double *at = shapes->turned;
    const Box turned = box_around_turned_box(box_around_centre(at[0], at[1], at[2] / 2, at[3] / 2),
                                             at[4] * 180 / G_PI);
    return box_is_finite(turned) || shapes->polygon_damaged ? turned : shapes->polygon;
}

static bool end_object(Reader *reader)
{
    const Shapes *shapes = &reader->shapes;
    Box *box = &reader->object.box;
    if (!reader->object.class_name)
        return fail(reader->error, "an <object> has no <name>; give it its class");
    if (shapes->boxes == 0)
        *box = box_of_other_shape(shapes);
    if (shapes->boxes > 1 || (shapes->boxes == 0 && !box_is_finite(*box)))
        return fail(reader->error, "an <object> has %d <bndbox> elements; it needs one",
                    shapes->boxes);
    for (int i = 0; i < 4; i++)
        if (isnan(*corner_of(box, i)))
            return fail(reader->error, "a <bndbox> has no <%s>; draw the box again",
                        CORNER_NAMES[i]);
    if (shapes->boxes == 1 && !isnan(shapes->degrees))
        *box = box_around_turned_box(*box, shapes->degrees);
    if (shapes->deleted)
        *box = (Box){0}; // dropped later, so that the others keep their places
    reader->labels->foreign = false;
    return labels_add(reader->labels, &reader->object, reader->error);
}

static void take_attribute(Reader *reader, const char *name, const char *value)
{
    if (xml_is(name, "rotation"))
        reader->shapes.degrees = label_number(value);
    if (xml_is(name, "deleted"))
        reader->shapes.deleted = label_number(value) == 1;
    label_box_set(&reader->object, name, value, reader->labels);
}

static void end_attribute(Reader *reader)
{
    if (reader->attribute_name && reader->attribute_value)
        take_attribute(reader, reader->attribute_name, reader->attribute_value);
    g_clear_pointer(&reader->attribute_name, g_free);
    g_clear_pointer(&reader->attribute_value, g_free);
}

static void keep_text(char **field, const char *text)
{
    g_free(*field);
    *field = g_strstrip(g_strdup(text));
}

static bool take_value(Reader *reader, Place parent, const char *name, const char *text)
{
    if (parent == IN_BOX)
        return take_corner(reader, name, text);
    if (parent == IN_SIZE)
        return take_size(reader, name, text);
    if (parent == IN_OBJECT && xml_is(name, "name")) {
        reader->object.class_name = label_class_name(text, reader->error);
        return reader->object.class_name != NULL;
    }
    if (parent == IN_ROOT && xml_is(name, "frame") &&
        (xml_is(text, "stored") || xml_is(text, "upright"))) {
        reader->labels->states_frame = true;
        reader->labels->as_stored = xml_is(text, "stored");
    }
    for (int i = 0; parent == IN_TURNED_BOX && i < TURNED_VALUES; i++)
        if (xml_is(name, TURNED_NAMES[i]))
            reader->shapes.turned[i] = label_number(text);
    if (parent == IN_OBJECT)
        take_attribute(reader, name, text);
    else if (parent == IN_POLYGON)
        take_polygon_value(&reader->shapes, name, text);
    else if (parent == IN_ATTRIBUTE && xml_is(name, "name"))
        keep_text(&reader->attribute_name, text);
    else if (parent == IN_ATTRIBUTE && xml_is(name, "value"))
        keep_text(&reader->attribute_value, text);
    else if (parent == IN_ROOT && xml_is(name, "folder"))
        keep_text(&reader->labels->folder, text);
    else if (parent == IN_ROOT && xml_is(name, "filename"))
        keep_text(&reader->labels->file_name, text);
    else if (parent == IN_MARKER && xml_is(name, "model"))
        reader->labels->marked_model = g_intern_string(text);
    else if (parent == IN_MARKER && xml_is(name, "boxes"))
        reader->labels->marked_digest = g_ascii_strtoull(text, NULL, 16);
    return true;
}

static bool on_end(void *context, int depth, const char *name, const char *text, Error *error)
{
    (void)error; // the reader's own
    Reader *reader = context;
    const Place place = reader->places[depth];
    if (place == IN_OBJECT)
        return end_object(reader);
    if (place == IN_ATTRIBUTE)
        end_attribute(reader);
    return place != IN_OTHER || take_value(reader, reader->places[depth - 1], name, text);
}

Labels *read_voc(GBytes *file, Error *error)
{
    g_autoptr(Labels) labels = labels_new();
    Reader reader = {.labels = labels, .error = error};
    const bool read = xml_stream(file, (XmlHandlers){&reader, on_start, on_end}, error);
    g_free(reader.attribute_name);
    g_free(reader.attribute_value);
    return read ? g_steal_pointer(&labels) : NULL;
}
