// Finds photo and label files. Hidden files, desktop litter and folders that cit wrote are skipped.
#pragma once

#include "base/error.h"
#include "base/progress.h"

#include <stdint.h>

// The photo files under `paths`, which are files or folders, sorted and each once. A path that does
// not exist is an error; a folder that cannot be read is noted. The caller unrefs the strings.
GPtrArray *scan_photos(const char *const *paths, int count, Progress *progress, Error *error);

// Makes the folder if need be and marks it as cit's output, which a scan of any folder above it
// skips. Naming the folder itself, or one inside it, still scans it.
bool scan_mark_output(const char *folder, Error *error);
bool scan_is_output(const char *folder);
