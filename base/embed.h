// Builds a file into the program.
#pragma once

#include <glib.h>
#include <stdint.h>

// Defines `static GBytes *name(void)`, which gives a new reference to the bytes of the file at
// `path`. A rule in a rules.mk must make the object depend on that file.
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name "_start: .incbin \"" path "\"\n" #name "_end:\n"        \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) extern const char name##_start[], name##_end[];          \
    static GBytes *name(void)                                                                      \
    {                                                                                              \
        return g_bytes_new_static(name##_start, (uintptr_t)name##_end - (uintptr_t)name##_start);  \
    }
