// Folds values, in order, into 64 bits that tell whether anything has changed.
#pragma once

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

static inline uint64_t digest_number(uint64_t digest, uint64_t value)
{
    const uint64_t both[] = {digest, value};
    return XXH3_64bits(both, sizeof both);
}

static inline uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size)
{
    return digest_number(digest, XXH3_64bits(bytes, size));
}

static inline uint64_t digest_text(uint64_t digest, const char *text)
{
    return digest_bytes(digest, text, strlen(text));
}
