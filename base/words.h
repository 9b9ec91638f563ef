// Small pieces of messages.
#pragma once

#include <stdint.h>

enum { COUNTED_BYTES = 64 };

// "1 photo", "2 labelled photos", "3 boxes". The text lasts until the end of the caller's block.
#define counted(count, noun) counted_into((char[COUNTED_BYTES]){0}, count, noun)
const char *counted_into(char text[static COUNTED_BYTES], int64_t count, const char *noun);

// The word as a shell takes it; what a terminal cannot show goes in octal, within $'...'. The
// caller frees it.
char *shell_word(const char *word);
