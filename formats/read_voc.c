// Pascal VOC as LabelImg, CVAT, Roboflow and Label Studio write it, streamed by libxml2. Elements
// are found by name and place, so their order is free and a <name> inside <owner> is no class.
#include "formats/label_values.h"

#include <libxml/parser.h>
#include <math.h>
#include <string.h>

typedef enum {
    IN_OTHER,
    IN_ROOT,
    IN_SIZE,
    IN_OBJECT,
    IN_BOX,
    IN_ATTRIBUTES,
    IN_ATTRIBUTE,
    IN_MARKER
} Place;

typedef struct {
    xmlParserCtxt *parser;
    Labels *labels;
    Error *error;
    bool failed;
    int depth;
    Place places[MAX_XML_DEPTH + 1]; // of the open elements, by depth
    GString *text;                   // since the last start tag
    LabelBox object;
    int boxes_in_object;
    char *attribute_name, *attribute_value;
    bool is_leaf; // the open element has had no other in it
} Reader;

static bool is(const char *element, const char *name)
{
    return g_ascii_strcasecmp(element, name) == 0;
}

// Takes a step's status; a failure ends the parse.
static void require(Reader *reader, bool ok)
{
    if (ok)
        return;
    g_autofree char *line = g_strdup_printf("line %d", xmlSAX2GetLineNumber(reader->parser));
    error_prefix(reader->error, line);
    reader->failed = true;
    xmlStopParser(reader->parser);
}

static Place place_of(Place parent, const char *name)
{
    static const struct {
        const char *name;
        Place parent, place;
    } children[] = {{"size", IN_ROOT, IN_SIZE},
                    {"prelabel", IN_ROOT, IN_MARKER},
                    {"object", IN_ROOT, IN_OBJECT},
                    {"bndbox", IN_OBJECT, IN_BOX},
                    {"attributes", IN_OBJECT, IN_ATTRIBUTES},
                    {"attribute", IN_ATTRIBUTES, IN_ATTRIBUTE}};
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++)
        if (children[i].parent == parent && is(name, children[i].name))
            return children[i].place;
    return IN_OTHER;
}

static void start_root(Reader *reader, const char *name, int count, const xmlChar **attributes)
{
    reader->labels->foreign = !is(name, "annotation");
    // Five pointers an attribute: name, prefix, URI, and the start and end of the value.
    for (const char **at = (const char **)attributes; count-- > 0; at += 5)
        if (is(at[0], "verified"))
            reader->labels->verified = at[4] - at[3] == 3 && memcmp(at[3], "yes", 3) == 0;
}

static void on_start(void *context, const xmlChar *element, const xmlChar *prefix,
                     const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                     int attribute_count, int defaulted, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted;
    Reader *reader = context;
    const char *name = (const char *)element;
    if (reader->depth == MAX_XML_DEPTH) {
        require(reader, fail(reader->error, "nested deeper than the limit of %d; save it again",
                             MAX_XML_DEPTH));
        return;
    }
    const Place place = reader->depth ? place_of(reader->places[reader->depth], name) : IN_ROOT;
    reader->places[++reader->depth] = place;
    g_string_truncate(reader->text, 0);
    reader->is_leaf = true;
    if (place == IN_ROOT) {
        start_root(reader, name, attribute_count, attributes);
    } else if (place == IN_OBJECT) {
        reader->object = label_box_blank();
        reader->boxes_in_object = 0;
    } else if (place == IN_BOX) {
        reader->boxes_in_object++;
    } else if (reader->places[2] != IN_OBJECT && is(name, "bndbox")) {
        require(reader, fail(reader->error, "a <bndbox> is not in an <object> directly under "
                                            "<annotation>; export the labels as Pascal VOC"));
    }
}

static void on_text(void *context, const xmlChar *text, int length)
{
    g_string_append_len(((Reader *)context)->text, (const char *)text, length);
}

static double *corner_of(Box *box, int index)
{
    return (double *[]){&box->xmin, &box->ymin, &box->xmax, &box->ymax}[index];
}

static bool take_corner(Reader *reader, const char *name, const char *text)
{
    for (int i = 0; i < 4; i++) {
        if (!is(name, CORNER_NAMES[i]))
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
    if (!is(name, "width") && !is(name, "height"))
        return true;
    const double value = text[strspn(text, " \t\r\n")] ? label_number(text) : 0;
    if (!(value >= 0))
        return fail(reader->error, "<%s> is '%.30s', not a size; correct it", name, text);
    *(is(name, "width") ? &reader->labels->width : &reader->labels->height) = value;
    return true;
}

static bool end_object(Reader *reader)
{
    if (!reader->object.class_name)
        return fail(reader->error, "an <object> has no <name>; give it its class");
    if (reader->boxes_in_object != 1)
        return fail(reader->error, "an <object> has %d <bndbox> elements; it needs one",
                    reader->boxes_in_object);
    for (int i = 0; i < 4; i++)
        if (isnan(*corner_of(&reader->object.box, i)))
            return fail(reader->error, "a <bndbox> has no <%s>; draw the box again",
                        CORNER_NAMES[i]);
    reader->labels->foreign = false;
    return labels_add(reader->labels, &reader->object, reader->error);
}

static void end_attribute(Reader *reader)
{
    if (reader->attribute_name && reader->attribute_value)
        label_box_set(&reader->object, reader->attribute_name, reader->attribute_value,
                      reader->labels);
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
    if (parent == IN_OBJECT && is(name, "name")) {
        reader->object.class_name = label_class_name(text, reader->error);
        return reader->object.class_name != NULL;
    }
    if (parent == IN_ROOT && is(name, "frame") && (is(text, "stored") || is(text, "upright"))) {
        reader->labels->states_frame = true;
        reader->labels->as_stored = is(text, "stored");
    }
    if (parent == IN_OBJECT)
        label_box_set(&reader->object, name, text, reader->labels);
    else if (parent == IN_ATTRIBUTE && is(name, "name"))
        keep_text(&reader->attribute_name, text);
    else if (parent == IN_ATTRIBUTE && is(name, "value"))
        keep_text(&reader->attribute_value, text);
    else if (parent == IN_ROOT && is(name, "folder"))
        keep_text(&reader->labels->folder, text);
    else if (parent == IN_ROOT && is(name, "filename"))
        keep_text(&reader->labels->file_name, text);
    else if (parent == IN_MARKER && is(name, "model"))
        reader->labels->marked_model = g_intern_string(text);
    else if (parent == IN_MARKER && is(name, "boxes"))
        reader->labels->marked_digest = g_ascii_strtoull(text, NULL, 16);
    return true;
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    Reader *reader = context;
    if (reader->failed)
        return;
    const Place place = reader->places[reader->depth--];
    const char *text = reader->is_leaf ? reader->text->str : "";
    reader->is_leaf = false;
    if (place == IN_OBJECT)
        require(reader, end_object(reader));
    else if (place == IN_ATTRIBUTE)
        end_attribute(reader);
    else if (place == IN_OTHER)
        require(reader,
                take_value(reader, reader->places[reader->depth], (const char *)name, text));
}

static void on_error(void *context, const xmlError *cause)
{
    Reader *reader = context;
    const bool harmless =
        cause->domain == XML_FROM_NAMESPACE ||
        (cause->level == XML_ERR_WARNING && cause->code != XML_WAR_UNDECLARED_ENTITY);
    if (reader->failed || harmless)
        return;
    reader->failed = true;
    g_autofree char *message = g_utf8_make_valid(cause->message ? cause->message : "", -1);
    message[strcspn(message, "\n")] = '\0';
    if (cause->domain == XML_FROM_I18N || strstr(message, "UTF-8") || strstr(message, "ncoding"))
        error_set(reader->error, ERROR_FAILURE,
                  "neither UTF-8 nor in an encoding that it declares; save it as UTF-8");
    else if (cause->code == XML_ERR_DOCUMENT_END && reader->depth > 0)
        error_set(reader->error, ERROR_FAILURE,
                  "the XML is cut short; restore the file, or label the photo again");
    else
        error_set(reader->error, ERROR_FAILURE,
                  "line %d: damaged XML (%s); restore the file, or label the photo again",
                  cause->line, message);
}

// NOLINTBEGIN(readability-non-const-parameter): libxml2's signature
static void on_entity(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id, xmlChar *content)
// NOLINTEND(readability-non-const-parameter)
{
    (void)name, (void)type, (void)public_id, (void)system_id, (void)content;
    Reader *reader = context;
    require(reader, fail(reader->error, "XML entities are not read; write their text in place"));
}

Labels *read_voc(GBytes *file, Error *error)
{
    static gsize started;
    if (g_once_init_enter(&started)) {
        xmlInitParser();
        g_once_init_leave(&started, 1);
    }
    if (g_bytes_get_size(file) == 0) {
        error_set(error, ERROR_FAILURE, "the file is empty; restore it, or label the photo again");
        return NULL;
    }
    // With no handler to load a DTD or resolve an entity, the parser can open nothing.
    xmlSAXHandler handlers = {.initialized = XML_SAX2_MAGIC,
                              .startElementNs = on_start,
                              .endElementNs = on_end,
                              .characters = on_text,
                              .entityDecl = on_entity};
    g_autoptr(Labels) labels = labels_new();
    g_autoptr(GString) text = g_string_new(NULL);
    Reader reader = {.labels = labels, .error = error, .text = text};
    xmlSetStructuredErrorFunc(&reader, (xmlStructuredErrorFunc)on_error); // for this thread only
    reader.parser = xmlCreatePushParserCtxt(&handlers, &reader, NULL, 0, NULL);
    xmlCtxtUseOptions(reader.parser, XML_PARSE_NONET);
    const char *bytes = g_bytes_get_data(file, NULL);
    const size_t size = g_bytes_get_size(file), step = 1 << 20; // libxml2 refuses huge chunks
    int status = 0;
    for (size_t done = 0; done < size && status == 0 && !reader.failed; done += step) {
        xmlParseChunk(reader.parser, bytes + done, (int)MIN(step, size - done),
                      size - done <= step);
        status = !reader.parser->wellFormed;
    }
    xmlFreeDoc(reader.parser->myDoc);
    xmlFreeParserCtxt(reader.parser);
    xmlSetStructuredErrorFunc(NULL, NULL);
    g_free(reader.attribute_name);
    g_free(reader.attribute_value);
    if (!reader.failed && (status != 0 || reader.depth != 0))
        reader.failed = !fail(error, "damaged XML; restore the file, or label the photo again");
    return reader.failed ? NULL : g_steal_pointer(&labels);
}
