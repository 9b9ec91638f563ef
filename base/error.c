#include "base/error.h"

void error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->kind = kind;
}

void error_prefix(Error *error, const char *prefix)
{
    const Error inner = *error;
    error_set(error, inner.kind, "%s: %s", prefix, inner.message);
}

void error_classify(Error *error, ErrorKind kind)
{
    if (error->kind == ERROR_FAILURE)
        error->kind = kind;
}
