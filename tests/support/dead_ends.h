// Shell lines that go wrong, with the exit status and the words that each must give.
#pragma once

#include "tests/support/sandbox.h"

typedef struct {
    const char *line;
    int status;
    const char *words;
} DeadEnd;

// None may leave a file or folder behind.
void walk_into(const DeadEnd *ends, size_t count);
