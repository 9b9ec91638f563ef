// Values for JSON. Build one with Jansson, passing users' text and measured numbers through
// the functions below, each of which returns a new reference (json_pack's "o").
#pragma once

#include "base/box.h"

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// Bytes that are not UTF-8, as file names may hold, become U+FFFD. NULL is null.
json_t *json_text(const char *text);

// Appends the same as JSON, for lines that are put together by hand.
void json_append_text(GString *out, const char *text);

// Rounded to at most `decimals`, with no trailing zeros. NaN is null.
json_t *json_rounded(double value, int decimals);

// Adds xmin, ymin, xmax and ymax to the object.
void json_add_box(json_t *object, Box box, int decimals);

// An object of the first `count` names, each with its count.
json_t *json_counts(const char *const *names, const int *counts, int count);

// The value on one line. It is released, and the caller frees the text.
char *json_line(json_t *value);
