// Builds a file into the program.
#pragma once

#include <glib.h>
#include <stdint.h>

// Declares `name##_start` and `name##_end`, around the bytes of the file at `path`. A zero follows
// them, so that a text is a string. A rule in a rules.mk must make the object depend on that file.
#define EMBED_BYTES(name, path)                                                                    \
    __asm__(".pushsection .rodata\n" #name "_start: .incbin \"" path "\"\n" #name                  \
            "_end: .byte 0\n"                                                                      \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) extern const char name##_start[], name##_end[];

// The same, and defines `static GBytes *name(void)`, which gives a new reference to the bytes.
#define EMBED(name, path)                                                                          \
    EMBED_BYTES(name, path)                                                                        \
    static GBytes *name(void)                                                                      \
    {                                                                                              \
        return g_bytes_new_static(name##_start, (uintptr_t)name##_end - (uintptr_t)name##_start);  \
    }
