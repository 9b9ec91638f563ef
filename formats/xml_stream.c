#include "formats/xml_stream.h"

#include <libxml/parser.h>
#include <string.h>

typedef struct {
    xmlParserCtxt *parser;
    XmlHandlers handlers;
    Error *error;
    bool failed;
    int depth;
    GString *text; // since the last start tag
    bool is_leaf;  // the open element has had no other in it
} Stream;

// Takes a step's status; a failure ends the parse.
static void require(Stream *stream, bool ok)
{
    if (ok)
        return;
    g_autofree char *line = g_strdup_printf("line %d", xmlSAX2GetLineNumber(stream->parser));
    error_prefix(stream->error, line);
    stream->failed = true;
    xmlStopParser(stream->parser);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted;
    Stream *stream = context;
    if (stream->depth == MAX_XML_DEPTH) {
        require(stream, fail(stream->error, "nested deeper than the limit of %d; save it again",
                             MAX_XML_DEPTH));
        return;
    }
    g_string_truncate(stream->text, 0);
    stream->is_leaf = true;
    const XmlAttributes given = {(const char **)attributes, attribute_count};
    require(stream, stream->handlers.start(stream->handlers.context, ++stream->depth,
                                           (const char *)name, given, stream->error));
}

static void on_text(void *context, const xmlChar *text, int length)
{
    g_string_append_len(((Stream *)context)->text, (const char *)text, length);
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    Stream *stream = context;
    if (stream->failed)
        return;
    const char *text = stream->is_leaf ? stream->text->str : "";
    stream->is_leaf = false;
    require(stream, stream->handlers.end(stream->handlers.context, stream->depth--,
                                         (const char *)name, text, stream->error));
}

static void on_error(void *context, const xmlError *cause)
{
    Stream *stream = context;
    const bool harmless =
        cause->domain == XML_FROM_NAMESPACE ||
        (cause->level == XML_ERR_WARNING && cause->code != XML_WAR_UNDECLARED_ENTITY);
    if (stream->failed || harmless)
        return;
    stream->failed = true;
    g_autofree char *message = g_utf8_make_valid(cause->message ? cause->message : "", -1);
    message[strcspn(message, "\n")] = '\0';
    if (cause->domain == XML_FROM_I18N || strstr(message, "UTF-8") || strstr(message, "ncoding"))
        error_set(stream->error, ERROR_FAILURE,
                  "neither UTF-8 nor in an encoding that it declares; save it as UTF-8");
    else if (cause->code == XML_ERR_DOCUMENT_END && stream->depth > 0)
        error_set(stream->error, ERROR_FAILURE,
                  "the XML is cut short; restore the file, or label the photo again");
    else
        error_set(stream->error, ERROR_FAILURE,
                  "line %d: damaged XML (%s); restore the file, or label the photo again",
                  cause->line, message);
}

// NOLINTBEGIN(readability-non-const-parameter): libxml2's signature
static void on_entity(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id, xmlChar *content)
// NOLINTEND(readability-non-const-parameter)
{
    (void)name, (void)type, (void)public_id, (void)system_id, (void)content;
    Stream *stream = context;
    require(stream, fail(stream->error, "XML entities are not read; write their text in place"));
}

bool xml_stream(GBytes *file, XmlHandlers handlers, Error *error)
{
    static gsize started;
    if (g_once_init_enter(&started)) {
        xmlInitParser();
        g_once_init_leave(&started, 1);
    }
    if (g_bytes_get_size(file) == 0)
        return fail(error, "the file is empty; restore it, or label the photo again");
    // With no handler to load a DTD or resolve an entity, the parser can open nothing.
    xmlSAXHandler sax = {.initialized = XML_SAX2_MAGIC,
                         .startElementNs = on_start,
                         .endElementNs = on_end,
                         .characters = on_text,
                         .entityDecl = on_entity};
    g_autoptr(GString) text = g_string_new(NULL);
    Stream stream = {.handlers = handlers, .error = error, .text = text};
    xmlSetStructuredErrorFunc(&stream, (xmlStructuredErrorFunc)on_error); // for this thread only
    stream.parser = xmlCreatePushParserCtxt(&sax, &stream, NULL, 0, NULL);
    xmlCtxtUseOptions(stream.parser, XML_PARSE_NONET);
    const char *bytes = g_bytes_get_data(file, NULL);
    const size_t size = g_bytes_get_size(file), step = 1 << 20; // libxml2 refuses huge chunks
    int status = 0;
    for (size_t done = 0; done < size && status == 0 && !stream.failed; done += step) {
        xmlParseChunk(stream.parser, bytes + done, (int)MIN(step, size - done),
                      size - done <= step);
        status = !stream.parser->wellFormed;
    }
    xmlFreeDoc(stream.parser->myDoc);
    xmlFreeParserCtxt(stream.parser);
    xmlSetStructuredErrorFunc(NULL, NULL);
    if (!stream.failed && (status != 0 || stream.depth != 0))
        return fail(error, "damaged XML; restore the file, or label the photo again");
    return !stream.failed;
}

char *xml_attribute(XmlAttributes attributes, const char *name)
{
    for (const char **at = attributes.parts; attributes.count-- > 0; at += 5)
        if (xml_is(at[0], name)) {
            GString *value = g_string_new_len(at[3], at[4] - at[3]);
            g_string_replace(value, "&#38;", "&", 0); // the one reference that libxml2 leaves in
            return g_string_free(value, FALSE);
        }
    return g_strdup("");
}
