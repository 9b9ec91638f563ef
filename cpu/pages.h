// Large blocks of zeroed memory, on huge pages where the system gives them.
#pragma once

#include "base/error.h"

typedef struct {
    char *start;
    size_t bytes;
} Pages;

// Pages that are never touched cost nothing.
bool pages_new(Pages *pages, size_t bytes, Error *error);
void pages_free(Pages *pages);

// Fails unless ulimit leaves `bytes`, and some more for the libraries, which crash where an
// allocation fails.
bool pages_check_ulimit(size_t bytes, Error *error);
