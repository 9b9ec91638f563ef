// An XML file as a series of calls, from libxml2's SAX parser. It never reads another file or the
// network. Safe to use from several threads.
#pragma once

#include "base/error.h"

enum { MAX_XML_DEPTH = 32 };

typedef struct {
    const char **parts; // five for each: name, prefix, URI, and the start and end of the value
    int count;
} XmlAttributes;

// The root's depth is 1. A handler that fails ends the parse, and its error gets the line number.
typedef struct {
    void *context;
    bool (*start)(void *context, int depth, const char *name, XmlAttributes attributes,
                  Error *error);
    // `text` is "" for an element that holds others.
    bool (*end)(void *context, int depth, const char *name, const char *text, Error *error);
} XmlHandlers;

bool xml_stream(GBytes *file, XmlHandlers handlers, Error *error);

// Names match in any letter case.
static inline bool xml_is(const char *name, const char *wanted)
{
    return g_ascii_strcasecmp(name, wanted) == 0;
}

// The attribute's value, or "" if it is not there. The caller frees it.
char *xml_attribute(XmlAttributes attributes, const char *name);
