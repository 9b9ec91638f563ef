// The wanted boxes are written as a fresh file, from which only what differs is grafted on.
#include "formats/edit_voc.h"

#include "formats/label_values.h"
#include "formats/shapes.h"
#include "formats/write_labels.h"

#include <libxml/parser.h>
#include <libxml/xmlsave.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

static const char *const DIFFICULT[] = {"difficult", "iscrowd", "ignore", NULL};

static xmlDoc *parse(GBytes *file)
{
    return xmlReadMemory(g_bytes_get_data(file, NULL), (int)g_bytes_get_size(file), NULL, NULL,
                         XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
}

static GBytes *write_fresh(const VocEdit *edit, int count)
{
    g_autofree BoxToWrite *boxes = g_new0(BoxToWrite, count + 1);
    g_autofree const char **classes = g_new(const char *, count + 1);
    for (int i = 0; i < count; i++) {
        const LabelBox *box = &edit->objects[i].box;
        boxes[i] = (BoxToWrite){.box = box->box, .class_index = i, .difficult = box->difficult};
        classes[i] = box->class_name;
        for (int kind = 0; kind < LABEL_FRACTIONS; kind++)
            if (!isnan(box->fractions[kind]))
                boxes[i].attributes[boxes[i].attribute_count++] =
                    (Attribute){LABEL_FRACTION_NAMES[kind], box->fractions[kind]};
    }
    const PhotoToWrite photo = {.path = edit->photo_path,
                                .width = edit->width,
                                .height = edit->height,
                                .boxes = boxes,
                                .box_count = count};
    GString *text = g_string_new(NULL);
    write_voc(text, &photo, classes);
    return g_string_free_to_bytes(text);
}

// libxml2 leaves a prefix that was never declared in the name, where read_voc does not see it.
static const xmlChar *local_name(const xmlChar *name)
{
    const xmlChar *colon = xmlStrchr(name, ':');
    return colon ? colon + 1 : name;
}

// The first element of this name, in any letter case, from `node` on.
static xmlNode *find(xmlNode *node, const char *name)
{
    while (node &&
           (node->type != XML_ELEMENT_NODE || xmlStrcasecmp(local_name(node->name), BAD_CAST name)))
        node = node->next;
    return node;
}

static xmlNode *child(const xmlNode *parent, const char *name)
{
    return parent ? find(parent->children, name) : NULL;
}

// Where a value is given twice, this is the one that read_voc takes.
static xmlNode *last_child(const xmlNode *parent, const char *name)
{
    xmlNode *last = child(parent, name);
    while (last && find(last->next, name))
        last = find(last->next, name);
    return last;
}

static bool is_indent(const xmlNode *node)
{
    return node && node->type == XML_TEXT_NODE && xmlIsBlankNode(node);
}

static void discard(xmlNode *node)
{
    if (is_indent(node->prev)) {
        xmlNode *indent = node->prev;
        xmlUnlinkNode(indent);
        xmlFreeNode(indent);
    }
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

// Puts the node after the parent's last element, and indents it alike.
static void append(xmlNode *parent, xmlNode *node)
{
    xmlNode *last = xmlLastElementChild(parent);
    if (!last) {
        xmlAddChild(parent, node);
        return;
    }
    xmlAddNextSibling(last, node);
    if (is_indent(last->prev))
        xmlAddPrevSibling(node, xmlNewDocText(parent->doc, last->prev->content));
}

static void append_copy(xmlNode *parent, xmlNode *node)
{
    append(parent, xmlDocCopyNode(node, parent->doc, 1));
}

// Gives the parent's elements of this name the fresh one's content, or adds that.
static void graft(xmlNode *parent, const xmlNode *fresh_parent, const char *name)
{
    xmlNode *fresh = child(fresh_parent, name);
    xmlChar *text = xmlNodeGetContent(fresh);
    for (xmlNode *each = child(parent, name); each; each = find(each->next, name)) {
        xmlNodeSetContent(each, NULL);
        xmlNodeAddContent(each, text);
    }
    if (!child(parent, name))
        append_copy(parent, fresh);
    xmlFree(text);
}

static bool is_one_of(const char *text, const char *const *names)
{
    g_autofree char *name = g_strstrip(g_ascii_strdown(text ? text : "", -1));
    return g_strv_contains(names, name);
}

// Removes these values in both their forms: <NAME>, and CVAT's <attribute> with that <name>.
static void discard_values(xmlNode *object, const char *const *names)
{
    for (xmlNode *each = xmlFirstElementChild(object), *next; each; each = next) {
        next = xmlNextElementSibling(each);
        if (is_one_of((const char *)local_name(each->name), names))
            discard(each);
    }
    for (xmlNode *list = child(object, "attributes"); list; list = find(list->next, "attributes"))
        for (xmlNode *each = child(list, "attribute"), *next; each; each = next) {
            next = find(each->next, "attribute");
            xmlChar *name = xmlNodeGetContent(last_child(each, "name"));
            if (is_one_of((const char *)name, names))
                discard(each);
            xmlFree(name);
        }
}

static void graft_fractions(xmlNode *object, const xmlNode *fresh, int changes)
{
    for (int kind = 0; kind < LABEL_FRACTIONS; kind++)
        if (changes & EDIT_FRACTION << kind)
            discard_values(object, (const char *[]){LABEL_FRACTION_NAMES[kind], NULL});
    xmlNode *own = child(object, "attributes"), *wanted = child(fresh, "attributes");
    if (wanted && !own)
        append_copy(object, wanted);
    for (xmlNode *each = child(wanted, "attribute"); own && each;
         each = find(each->next, "attribute"))
        append_copy(own, each);
}

// LabelImg silently stops at an element that it cannot read, and its next save drops the rest. So
// those that it reads are put in lower case and out of any default namespace.
static xmlNode *respell(xmlNode *parent, const char *name)
{
    for (xmlNode *each = child(parent, name); each; each = find(each->next, name)) {
        xmlNodeSetName(each, BAD_CAST name);
        xmlNs *space = xmlSearchNs(each->doc, each, NULL);
        if (space) {
            xmlFree((xmlChar *)space->href);
            space->href = xmlStrdup(BAD_CAST "");
        }
    }
    return child(parent, name);
}

static void use_decimal_point(xmlNode *corner)
{
    xmlChar *text = xmlNodeGetContent(corner);
    if (xmlStrchr(text, ','))
        xmlNodeSetContent(corner, BAD_CAST g_strdelimit((char *)text, ",", '.'));
    xmlFree(text);
}

static double number_in(const xmlNode *node)
{
    xmlChar *text = xmlNodeGetContent(node);
    const double value = text ? label_number((const char *)text) : NAN;
    xmlFree(text);
    return value;
}

// Maps every <x1>, <y1>, <x> or <y> below `parent` from one box to the other.
static void move_points(xmlNode *parent, Box from, Box to)
{
    for (xmlNode *each = xmlFirstElementChild(parent); each; each = xmlNextElementSibling(each)) {
        const char *name = (const char *)local_name(each->name);
        const char axis = g_ascii_tolower(*name);
        if ((axis != 'x' && axis != 'y') || name[1 + strspn(name + 1, G_CSET_DIGITS)]) {
            move_points(each, from, to);
            continue;
        }
        const double was = number_in(each);
        const double now = axis == 'x'
                               ? to.xmin + (was - from.xmin) * box_width(to) / box_width(from)
                               : to.ymin + (was - from.ymin) * box_height(to) / box_height(from);
        // Whole numbers stay whole, since the tool that wrote them may read no others.
        g_autofree char *text = g_strdup_printf("%.10g", was == round(was) ? round(now) : now);
        if (isfinite(now))
            xmlNodeSetContent(each, BAD_CAST text);
    }
}

// The object becomes an upright box. Tools that write an outline beside the box draw the box from
// it, so that must follow.
static void move_object(xmlNode *object, const xmlNode *fresh, Box was, Box to)
{
    const Box from = box_around_points((double[]){was.xmin, was.ymin, was.xmax, was.ymax}, 2);
    for (xmlNode *each = child(object, "polygon"); each; each = find(each->next, "polygon"))
        move_points(each, from, to);
    if (child(object, "robndbox") && child(object, "type")) // roLabelImg's name for the shape
        xmlNodeSetContent(child(object, "type"), BAD_CAST "bndbox");
    discard_values(object, (const char *[]){"rotation", "robndbox", NULL});
    if (!child(object, "bndbox"))
        append_copy(object, child(fresh, "bndbox"));
    for (int i = 0; i < 4; i++)
        graft(child(object, "bndbox"), child(fresh, "bndbox"), CORNER_NAMES[i]);
}

static void edit_object(xmlNode *object, const xmlNode *fresh, Box was, const ObjectEdit *edit)
{
    if (edit->changes & EDIT_CORNERS)
        move_object(object, fresh, was, edit->box.box);
    xmlNode *box = respell(object, "bndbox");
    for (int i = 0; box && i < 4; i++)
        use_decimal_point(respell(box, CORNER_NAMES[i]));
    if (edit->changes & EDIT_DIFFICULT)
        discard_values(object, DIFFICULT);
    if (edit->changes & EDIT_UNSCORED)
        discard_values(object, (const char *[]){"score", "confidence", NULL});
    // LabelImg knows this one form, and only as 0 or 1.
    if (respell(object, "difficult") || edit->box.difficult || edit->changes & EDIT_DIFFICULT)
        graft(object, fresh, "difficult");
    respell(object, "name");
    if (edit->changes & EDIT_NAME) {
        graft(object, fresh, "name");
        graft_fractions(object, fresh, edit->changes);
    }
}

// `before` holds a LabelBox for each of the root's objects.
static void edit_objects(xmlNode *root, const xmlNode *fresh_root, const GArray *before,
                         const VocEdit *edit)
{
    xmlNode *fresh = child(fresh_root, "object");
    const ObjectEdit *wanted = edit->objects, *end = wanted + edit->object_count;
    int place = 0;
    for (xmlNode *each = respell(root, "object"), *next; each; each = next, place++) {
        next = find(each->next, "object");
        if (wanted == end || wanted->box.place != place || place >= (int)before->len) {
            discard(each);
            continue;
        }
        edit_object(each, fresh, g_array_index(before, LabelBox, place).box, wanted++);
        fresh = find(fresh->next, "object");
    }
    for (; fresh; fresh = find(fresh->next, "object"))
        append_copy(root, fresh);
}

static void state_frame(xmlNode *root, const char *frame)
{
    static const char *const frames[] = {"stored", "upright", NULL};
    for (xmlNode *each = child(root, "frame"), *next; each; each = next) {
        next = find(each->next, "frame");
        xmlChar *text = xmlNodeGetContent(each);
        if (is_one_of((const char *)text, frames)) // a video's frame number is not cit's
            discard(each);
        xmlFree(text);
    }
    append(root, xmlNewDocNode(root->doc, NULL, BAD_CAST "frame", BAD_CAST frame));
}

static void state_progress(xmlNode *root, bool verified, bool in_progress)
{
    for (xmlAttr *each = root->properties, *next; each; each = next) {
        next = each->next;
        if (is_one_of((const char *)local_name(each->name),
                      (const char *[]){"verified", "in-progress", NULL}))
            xmlRemoveProp(each);
    }
    if (verified || in_progress)
        xmlSetProp(root, BAD_CAST(verified ? "verified" : "in-progress"), BAD_CAST "yes");
}

static void edit_header(xmlNode *root, const xmlNode *fresh, const VocEdit *edit)
{
    state_progress(root, edit->verified, edit->in_progress);
    if (!child(root, "filename")) // without one, LabelImg loads no boxes
        graft(root, fresh, "filename");
    respell(root, "filename");
    for (xmlNode *size = child(root, "size"); size && edit->set_size;
         size = find(size->next, "size")) {
        graft(size, child(fresh, "size"), "width");
        graft(size, child(fresh, "size"), "height");
    }
    if (edit->frame)
        state_frame(root, edit->frame);
}

typedef struct {
    GString *text;
    bool crlf;
} Output;

static int collect(void *context, const char *bytes, int size)
{
    const Output *output = context;
    for (const char *byte = bytes; byte < bytes + size; byte++) {
        if (*byte == '\n' && output->crlf)
            g_string_append_c(output->text, '\r');
        g_string_append_c(output->text, *byte);
    }
    return size;
}

// With the line ends of the file that it was read from, and with its declaration if it had one.
static GBytes *serialise(xmlDoc *document, GBytes *file)
{
    Output output = {g_string_new(NULL),
                     memmem(g_bytes_get_data(file, NULL), g_bytes_get_size(file), "\r\n", 2)};
    const bool declared = document->standalone != -1;
    xmlSaveCtxt *saver = xmlSaveToIO(collect, NULL, &output, "UTF-8",
                                     XML_SAVE_AS_XML | (declared ? 0 : XML_SAVE_NO_DECL));
    xmlSaveDoc(saver, document);
    xmlSaveClose(saver);
    return g_string_free_to_bytes(output.text);
}

GBytes *edit_voc(GBytes *file, const VocEdit *edit, Error *error)
{
    g_autoptr(GBytes) start = file ? g_bytes_ref(file) : write_fresh(edit, 0);
    g_autoptr(GBytes) wanted = write_fresh(edit, edit->object_count);
    g_autoptr(xmlDoc) document = parse(start), fresh = parse(wanted);
    if (!document || !fresh) {
        error_set(error, document ? ERROR_USAGE : ERROR_FAILURE, "%s",
                  document ? "a name holds a character that XML cannot; retype it"
                           : "its XML cannot be edited; save it again in LabelImg");
        return NULL;
    }
    g_autoptr(Labels) before = read_voc(start, error);
    if (!before)
        return NULL;
    xmlNode *root = xmlDocGetRootElement(document);
    edit_header(root, xmlDocGetRootElement(fresh), edit);
    edit_objects(root, xmlDocGetRootElement(fresh), before->boxes, edit);
    // Any other root makes a file without objects no label file.
    if (!edit->object_count)
        xmlNodeSetName(root, BAD_CAST "annotation");
    return serialise(document, start);
}

GBytes *verify_voc(GBytes *file)
{
    g_autoptr(xmlDoc) document = parse(file);
    if (!document)
        return NULL;
    state_progress(xmlDocGetRootElement(document), true, false);
    return serialise(document, file);
}
