// Dotted names of layers, passed by value.
#pragma once

#include <glib.h>

typedef struct {
    char text[96];
} Name;

static inline Name G_GNUC_PRINTF(1, 2) name_of(const char *format, ...)
{
    Name name;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

// "parent.child", which lasts until the end of the expression.
#define UNDER(parent, child) (name_of("%s.%s", parent, child).text)
