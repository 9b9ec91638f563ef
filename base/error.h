// How a function says what went wrong: it returns false or NULL and fills the caller's Error.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERROR_FAILURE,
    ERROR_USAGE,     // the user's options are wrong
    ERROR_MEMORY,    // a smaller job may succeed
    ERROR_MACHINE,   // the input may be fine: this machine lacks something for it
    ERROR_NOT_FOUND, // no such file, dataset or run
    ERROR_DAMAGED,   // a file is not what it should be
    ERROR_STORAGE,   // the disk is full, or may not be written
    ERROR_BUSY,      // another program holds what the job needs
    ERROR_CANCELLED,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024]; // names the file, the cause and the remedy
} Error;

void error_set(Error *error, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Gives a plain failure a kind, where only the caller knows what failed.
void error_classify(Error *error, ErrorKind kind);

// Puts "prefix: " before the message.
void error_prefix(Error *error, const char *prefix);

// `return fail(error, ...)`. Macros, so that static analysis sees the false.
#define fail_as(error, kind, ...) (error_set(error, kind, __VA_ARGS__), error_false())
#define fail(error, ...) fail_as(error, ERROR_FAILURE, __VA_ARGS__)
#define fail_usage(error, ...) fail_as(error, ERROR_USAGE, __VA_ARGS__)

static inline bool error_false(void)
{
    return false;
}
