// A scratch folder for one test, and a way to run cit's commands in it.
#pragma once

#include <criterion/criterion.h>
#include <glib.h>

// A suite's .init and .fini: each test gets an empty folder as its working directory.
void sandbox_enter(void);
void sandbox_leave(void);

// A path in the source tree. The sandbox owns it.
const char *source_path(const char *relative);

typedef struct {
    int status;            // the exit status, or 128 plus the signal
    const char *out, *err; // the sandbox owns them
} Outcome;

// Runs a shell line with the built commands first on PATH.
Outcome shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

// As shell(), and the line must exit with 0.
Outcome shell_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Writes a file, making its folders.
void write_text(const char *path, const char *text);

#define assert_contains(text, part)                                                                \
    cr_assert(strstr(text, part), "expected \"%s\" in:\n%s", part, text)
