// The files of cit-review's page, which annotate/review/ holds and the build puts in the program.
#pragma once

#include <glib.h>

// The file's bytes, which the caller unrefs, and its static media type. NULL if there is none.
GBytes *review_page_file(const char *name, const char **type);
