// Which photos are worth comparing, from their names, folders and capture times.
#pragma once

#include "base/paths.h"
#include "db/splits.h"

#include <string.h>

// A path's words are parted by whatever is neither a letter nor a digit.
static inline bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || (unsigned char)byte > 127;
}

// Where the name's extension begins, or else where it ends.
static inline const char *end_of_words(const char *path)
{
    const char *extension = path_extension(path);
    return *extension ? extension : path + strlen(path);
}

// As strcmp, but runs of digits count as numbers: frame9 comes before frame10.
int names_compare(const char *a, const char *b);

// Photos' indices in a row, in which related photos stand close together. A photo stands in it
// several times: by its path, by each of the path's endings, and by its time. Photos that were
// never decoded or lie at a cut are not in it. The caller unrefs it.
GArray *neighbours_in_a_row(const Split *split);
