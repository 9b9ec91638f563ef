// Paths as text: nothing here touches the disk.
#pragma once

#include <glib.h>
#include <stdbool.h>

// What follows the last slash. It points into `path`.
const char *path_name(const char *path);

// What follows the name's last dot, or "". It points into `path`.
const char *path_extension(const char *path);

// The name without its extension. The caller frees it.
char *path_stem(const char *path);

// `name` inside `folder`, without a leading "./". An absolute name stands. The caller frees it.
char *path_join(const char *folder, const char *name);

// Whether `path` is `folder` or lies in it. Both are absolute, or relative to the same place.
bool path_is_within(const char *path, const char *folder);

// The way from `folder` to `path`, which are absolute and tidy. The caller frees it.
char *path_relative(const char *path, const char *folder);

// Without letter case, and with accents joined, which macOS writes apart. The caller frees it.
char *path_folded(const char *path);

// The key of `places` that is `path` or the nearest folder above it, or NULL.
const char *path_place(GHashTable *places, const char *path);

// `wanted`, or else the first of wanted-2, wanted-3... that `taken` lacks in any letter case. It is
// added there; `taken` is a set that frees its keys. The caller frees the result.
char *name_claim(GHashTable *taken, const char *wanted);
